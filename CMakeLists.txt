cmake_minimum_required(VERSION 3.21)
project(widemargin LANGUAGES CXX)

# Visual C++ has no vector extensions, and GCC misaligns AVX vectors on the stack of Windows.
if(WIN32 AND NOT (MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang"))
  message(FATAL_ERROR "On Windows widemargin needs Clang for MinGW-w64: see CONTRIBUTING.md.")
endif()

option(WIDEMARGIN_WERROR "Treat warnings as errors" OFF)
option(WIDEMARGIN_PYTHON "Build the Python module, and not the native checks" ON)
set(WIDEMARGIN_AVX2_BYTES 32 CACHE STRING "64 tests the logic of the AVX-512 build on AVX2")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
find_package(Threads REQUIRED)

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE cpp)
target_compile_options(settings INTERFACE
  -Wall -Wextra -Wno-psabi -fno-math-errno $<$<BOOL:${WIDEMARGIN_WERROR}>:-Werror>
  $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-bitwise-instead-of-logical>)  # it avoids branches
if(WIN32)
  # Static, so that no DLL of MinGW's is needed. GNU ld would miss what libstdc++ needs of pthread.
  target_link_options(settings INTERFACE -static -fuse-ld=lld)
endif()

file(GLOB plain_sources CONFIGURE_DEPENDS cpp/*/*.cpp)
file(GLOB simd_sources CONFIGURE_DEPENDS cpp/*/*.simd.cpp)
file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
list(REMOVE_ITEM plain_sources ${simd_sources} ${binding_sources})

# The core is a library of its own because nanobind compiles a module for size, not speed.
add_library(core STATIC ${plain_sources})
target_link_libraries(core PUBLIC settings Threads::Threads)

# Every *.simd.cpp is compiled once for each instruction set, into a namespace of that name.
function(add_instruction_set name bytes)
  add_library(${name} OBJECT ${simd_sources})
  target_link_libraries(${name} PRIVATE settings)
  target_compile_definitions(${name} PRIVATE WM_ISA=${name} WM_VECTOR_BYTES=${bytes})
  target_compile_options(${name} PRIVATE -ffp-contract=fast ${ARGN})
  target_sources(core PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

add_instruction_set(baseline 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_instruction_set(avx2 ${WIDEMARGIN_AVX2_BYTES} -mavx2 -mfma)
  add_instruction_set(avx512 64 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma)
endif()

if(WIDEMARGIN_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(nanobind CONFIG REQUIRED)
  if(WIN32)
    add_compile_definitions(MS_WIN64=)  # Python 3.11's headers define it only for Visual C++
  endif()
  nanobind_add_module(_core NB_STATIC NB_SUPPRESS_WARNINGS ${binding_sources})
  target_link_libraries(_core PRIVATE core)
  install(TARGETS _core LIBRARY DESTINATION widemargin)
else()
  file(GLOB check_sources CONFIGURE_DEPENDS tests/native/*.cpp)
  add_executable(checks ${check_sources})
  target_link_libraries(checks PRIVATE core)
  target_compile_options(checks PRIVATE -O1)
endif()
