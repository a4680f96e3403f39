# Writes OUTPUT, a C++ file that defines FUNCTION: it gives the text of any file under ROOT by its name.
file(GLOB_RECURSE names RELATIVE ${ROOT} ${ROOT}/*)
set(code "#include <optional>\n#include <string_view>\n\nnamespace ${NAMESPACE} {\n")
string(APPEND code "std::optional<std::string_view> ${FUNCTION}(std::string_view name) {\n")
foreach(name IN LISTS names)
  file(READ ${ROOT}/${name} text)
  string(APPEND code "  if (name == \"${name}\") return R\"wavecl(${text})wavecl\";\n")
endforeach()
file(WRITE ${OUTPUT} "${code}  return std::nullopt;\n}\n}\n")
