find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(GSTREAMER IMPORTED_TARGET gstreamer-1.0>=1.20
        gstreamer-base-1.0 gstreamer-audio-1.0 gstreamer-rtp-1.0
        gstreamer-tag-1.0)
endif()
if(NOT GSTREAMER_FOUND)
    message(STATUS "The GStreamer plugin is left out; it needs the headers of "
        "GStreamer 1.20 and its base plugins")
    return()
endif()

file(GLOB plugin_sources CONFIGURE_DEPENDS *.c)
add_library(gstmelwire MODULE ${plugin_sources})
target_link_libraries(gstmelwire PRIVATE melwire PkgConfig::GSTREAMER)
set_target_properties(gstmelwire PROPERTIES INSTALL_RPATH ${origin}/..)
install(TARGETS gstmelwire
    LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/gstreamer-1.0)
