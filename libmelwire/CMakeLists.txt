cmake_minimum_required(VERSION 3.18)
project(melwire VERSION 0.3.0 LANGUAGES C
    DESCRIPTION "The Melwire neural audio codec")

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

option(BUILD_SHARED_LIBS "Build a shared library, and not a static one" ON)
option(MELWIRE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(MELWIRE_FUZZ "Also build the fuzzer, which needs Clang" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Loops vectorise only without errno and traps.
add_compile_options(-Wall -Wextra -Wshadow
    -fno-math-errno -fno-trapping-math -ffp-contract=fast)
if(MELWIRE_SANITIZE OR MELWIRE_FUZZ)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
    add_compile_options(${sanitizers} -g -fno-omit-frame-pointer)
    add_link_options(${sanitizers})
endif()

# Tracing comparisons would slow the networks' loops a hundredfold, and only the
# parsers of bytes hold magic numbers.
if(MELWIRE_FUZZ)
    set(BUILD_SHARED_LIBS OFF)
    add_compile_options(-fsanitize-coverage=inline-8bit-counters,pc-table)
    set_source_files_properties(src/container.c src/parser.c src/parts.c
        src/raw_packet.c src/tags.c tools/wav_reader.c
        PROPERTIES COMPILE_OPTIONS -fsanitize-coverage=trace-cmp)
endif()

# The library. The assembler copies the bundled models into it.
get_filename_component(packs ../models/bundled ABSOLUTE)
file(GLOB sources CONFIGURE_DEPENDS src/*.c)
file(GLOB model_files ${packs}/*.index ${packs}/melwire-*/*.bin)
set_source_files_properties(src/bundled.c PROPERTIES
    OBJECT_DEPENDS "${model_files}"
    COMPILE_DEFINITIONS "PACKS_FOLDER=\"${packs}\"")

add_library(melwire ${sources})
add_library(melwire::melwire ALIAS melwire)
target_include_directories(melwire PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(melwire PRIVATE m)
set_target_properties(melwire PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION 0 PUBLIC_HEADER include/melwire.h)
if(BUILD_SHARED_LIBS)
    target_compile_definitions(melwire PRIVATE MLW_SHARED_BUILD)
endif()

# The tools. Installed, they find the library beside them, under any prefix.
file(RELATIVE_PATH bin_to_lib
    ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(origin $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)

add_library(tool_parts STATIC
    tools/command.c
    tools/wav_reader.c tools/wav_tags.c tools/wav_writer.c)
target_link_libraries(tool_parts PUBLIC melwire m)
target_compile_definitions(tool_parts PUBLIC
    _POSIX_C_SOURCE=200809L _FILE_OFFSET_BITS=64)
foreach(tool mlwenc mlwdec)
    add_executable(${tool} tools/${tool}.c)
    target_link_libraries(${tool} PRIVATE tool_parts)
    set_target_properties(${tool} PROPERTIES
        INSTALL_RPATH ${origin}/${bin_to_lib})
endforeach()

install(TARGETS melwire EXPORT melwire)
install(TARGETS mlwenc mlwdec)
install(EXPORT melwire NAMESPACE melwire:: FILE melwire-config.cmake
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/melwire)

write_basic_package_version_file(melwire-config-version.cmake
    COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/melwire-config-version.cmake
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/melwire)

file(RELATIVE_PATH pkgconfig_to_prefix
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(melwire.pc.in melwire.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/melwire.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

add_subdirectory(gstreamer)

enable_testing()
add_subdirectory(tests)
