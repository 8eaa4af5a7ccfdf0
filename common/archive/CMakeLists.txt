# The shared libarchive needs libxml2 and ICU for formats that we do not read: 35 MB in the tarball,
# and time at every start. So it is linked statically where it can be.
find_library(LIBARCHIVE NAMES libarchive.a archive REQUIRED)
find_package(BZip2 REQUIRED)
pkg_check_modules(ARCHIVE_CODECS REQUIRED IMPORTED_TARGET liblzma libzstd nettle)

benchd_library(benchd_archive LIBRARIES benchd_text)
target_link_libraries(benchd_archive PRIVATE
  ${LIBARCHIVE} PkgConfig::ARCHIVE_CODECS BZip2::BZip2 ZLIB::ZLIB)
benchd_unity(benchd_archive)
install(FILES ${CMAKE_SYSROOT}/usr/share/doc/libarchive-dev/copyright
  DESTINATION share/benchd RENAME libarchive.copyright OPTIONAL)
