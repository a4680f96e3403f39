#include <wavecl/elements.hpp>
#include <wavecl/version.hpp>

#define WAVECL_VALUE_AS_TEXT(macro) WAVECL_AS_TEXT(macro)

std::string_view wavecl::version() {
  return WAVECL_VALUE_AS_TEXT(WAVECL_VERSION_MAJOR) "." WAVECL_VALUE_AS_TEXT(
      WAVECL_VERSION_MINOR) "." WAVECL_VALUE_AS_TEXT(WAVECL_VERSION_PATCH);
}
