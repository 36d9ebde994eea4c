# The libraries that every build needs.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.0)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# OpenBLAS if it is there, unless BLA_VENDOR names another.
if(NOT BLA_VENDOR AND NOT DEFINED ENV{BLA_VENDOR})
  set(BLA_VENDOR OpenBLAS)
  find_package(LAPACK QUIET)
  if(NOT LAPACK_FOUND)
    unset(BLA_VENDOR)
  endif()
endif()
find_package(LAPACK REQUIRED)

# The folder of the libraries that scripts/packages.sh provided outside the system's folders. It
# goes into DT_RPATH, which unlike DT_RUNPATH also serves the libraries that those load.
if(DEFINED ENV{SLUICE_PACKAGE_RPATH})
  set(package_rpath $ENV{SLUICE_PACKAGE_RPATH} CACHE INTERNAL "")
endif()
if(package_rpath)
  add_link_options(LINKER:--disable-new-dtags,-rpath,${package_rpath})
endif()
