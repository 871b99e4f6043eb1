// Compiles as it is. CMakeLists.txt tries it with flags that the library must refuse.

#include <possibility/core/matrix.hpp>

#ifdef WITH_MAIN
int main() {}
#endif
