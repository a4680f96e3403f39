add_library(shipped-library STATIC negate.cpp)
target_link_libraries(shipped-library PUBLIC wavecl::wavecl)
