add_library(test_support STATIC support.c)
target_include_directories(test_support PUBLIC ../tools)
target_link_libraries(test_support PUBLIC tool_parts)

foreach(program conformance interface)
    add_executable(${program} ${program}.c)
    target_link_libraries(${program} PRIVATE test_support)
endforeach()

add_test(NAME interface COMMAND interface)

# A shared library hides its insides.
if(NOT BUILD_SHARED_LIBS)
    add_executable(integer_layer integer_layer.c)
    target_include_directories(integer_layer PRIVATE ../src)
    target_link_libraries(integer_layer PRIVATE test_support)
    add_test(NAME integer_layer COMMAND integer_layer)
endif()

file(GLOB vectors CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/vectors/*.mlw ${PROJECT_SOURCE_DIR}/vectors/*.packets)
foreach(vector ${vectors})
    get_filename_component(name ${vector} NAME_WE)
    add_test(NAME ${name} COMMAND conformance
        ${vector} ${PROJECT_SOURCE_DIR}/vectors/${name}.wav)
endforeach()

# The fuzzer brings its own checksum, and the linker then leaves the library's
# out.
if(MELWIRE_FUZZ)
    add_executable(fuzz fuzz.c)
    target_include_directories(fuzz PRIVATE ../src)
    target_link_libraries(fuzz PRIVATE test_support)
    target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
