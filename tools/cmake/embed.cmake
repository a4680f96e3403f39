# Writes OUTPUT, a C++ file that holds every file under ROOT.
file(GLOB_RECURSE names RELATIVE ${ROOT} ${ROOT}/*)
set(code "#include \"support/files.hpp\"\n\n")
string(APPEND code "std::optional<std::string_view> wavecl::detail::embedded_file(std::string_view name) {\n")
foreach(name IN LISTS names)
  file(READ ${ROOT}/${name} text)
  string(APPEND code "  if (name == \"${name}\") return R\"wavecl(${text})wavecl\";\n")
endforeach()
file(WRITE ${OUTPUT} "${code}  return std::nullopt;\n}\n")
