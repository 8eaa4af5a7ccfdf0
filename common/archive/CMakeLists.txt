benchd_library(benchd_archive LIBRARIES benchd_text)
benchd_unity(benchd_archive)

if(BENCHD_CONDA)
  find_package(LibArchive REQUIRED)
  target_link_libraries(benchd_archive PRIVATE LibArchive::LibArchive ZLIB::ZLIB)
else()
  # Debian's shared libarchive loads ICU at every start, for formats that we do not read.
  find_library(LIBARCHIVE NAMES libarchive.a archive REQUIRED)
  find_package(BZip2 REQUIRED)
  pkg_check_modules(ARCHIVE_CODECS REQUIRED IMPORTED_TARGET liblzma libzstd nettle)
  target_link_libraries(benchd_archive PRIVATE
    ${LIBARCHIVE} PkgConfig::ARCHIVE_CODECS BZip2::BZip2 ZLIB::ZLIB)
endif()
