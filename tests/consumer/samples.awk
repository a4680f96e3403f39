# Turns the C++ blocks of the manual into one source file. A block that has no main() may use the names declared here.
BEGIN {
  print "#include <iostream>\n#include <wavecl/wavecl.hpp>\n#include <wavecl/mpi.hpp>"
  print "extern wavecl::Context ctx;\nextern wavecl::Kernel kernel;\nextern std::size_t n, w, h;"
  print "extern wavecl::Buffer<float> x, y, in, out, keys, values;\nextern std::vector<float> xs, ys;"
}
/^```cpp$/ { inside = 1; body = ""; first = FNR + 1; next }
inside && /^```$/ {
  inside = 0
  whole = sub(/int main\(/, "void whole_" ++count "(", body)
  printf "%s\n#line %d \"%s\"\n%s%s\n", whole ? "" : "void sample_" count "() {", first, FILENAME, body, whole ? "" : "}"
}
inside { body = body $0 "\n" }
