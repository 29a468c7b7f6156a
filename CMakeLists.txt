cmake_minimum_required(VERSION 3.18...4.0)
project(shapebench LANGUAGES CXX)

option(SHAPEBENCH_CHECKED "Assert the solver's invariants, under AddressSanitizer and UBSan (GCC, Clang)" OFF)

set(PYBIND11_FINDPYTHON ON)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

# Each csrc/NAME/bindings.cpp becomes the module shapebench.NAME._native. It can include csrc/common too.
file(GLOB bindings CONFIGURE_DEPENDS csrc/*/bindings.cpp)
foreach(source IN LISTS bindings)
  get_filename_component(folder ${source} DIRECTORY)
  get_filename_component(name ${folder} NAME)
  pybind11_add_module(${name} NO_EXTRAS ${source})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${name}
    ARCHIVE_OUTPUT_DIRECTORY ${name})
  target_include_directories(${name} PRIVATE csrc)
  target_compile_features(${name} PRIVATE cxx_std_17)
  target_link_libraries(${name} PRIVATE Threads::Threads)

  if(MSVC)
    target_compile_options(${name} PRIVATE /utf-8 /bigobj)
  else()
    # No fused multiply-add, so that every instruction set rounds alike.
    target_compile_options(${name} PRIVATE -ffp-contract=off -Wall -Wextra)
  endif()

  if(SHAPEBENCH_CHECKED)
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
    target_compile_options(${name} PRIVATE ${sanitizers} -O1 -g1 -UNDEBUG -D_GLIBCXX_ASSERTIONS)
    target_link_options(${name} PRIVATE ${sanitizers})
  endif()

  install(TARGETS ${name} DESTINATION shapebench/${name})
endforeach()
