# Finds each MPI, by the mpicc on the PATH (or MPI_C_COMPILER) and then by pkg-config.
#
# SLUICE_MPI_FLAVOURS lists the ABIs found: openmpi, and mpich with its relatives. For each, F:
#   mpi_F            an imported target
#   SLUICE_MPIRUN_F  a command for tests; append the number of ranks and the program
include(CheckSymbolExists)

set(SLUICE_MPI_FLAVOURS "")

# Tests run as anyone, unbound, on more ranks than cores, and through this host's shared memory.
set(mpirun_options_openmpi --allow-run-as-root --oversubscribe --bind-to none --host localhost
    --mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none
    --mca mpi_yield_when_idle 1 --mca odls_base_sigkill_timeout 0)
set(mpirun_options_mpich -launcher fork -hosts localhost -genv UCX_TLS self,posix)

# Adds `flavour` if these flags build a program against an mpi.h that defines `macro`.
function(sluice_try_mpi flavour macro flags bin)
  if(flavour IN_LIST SLUICE_MPI_FLAVOURS)
    return()
  endif()
  foreach(flag IN LISTS flags)
    if(flag MATCHES "^-I(.+)")
      if(EXISTS ${CMAKE_MATCH_1})
        list(APPEND CMAKE_REQUIRED_INCLUDES ${CMAKE_MATCH_1})
      endif()
    elseif(flag MATCHES "^-L(.+)")
      list(APPEND folders ${CMAKE_MATCH_1})
    elseif(flag MATCHES "^-l(.*mpi.*)")
      list(APPEND names ${CMAKE_MATCH_1})
    endif()
  endforeach()
  # By full path, since both MPIs call their library libmpi.
  foreach(name IN LISTS names)
    find_library(mpi_library ${name} HINTS ${folders} NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH)
    if(mpi_library)
      list(APPEND CMAKE_REQUIRED_LIBRARIES ${mpi_library})
    endif()
    unset(mpi_library CACHE)
  endforeach()
  if(NOT CMAKE_REQUIRED_LIBRARIES)
    return()
  endif()
  set(CMAKE_REQUIRED_QUIET ON)
  string(MD5 key "${macro};${CMAKE_REQUIRED_INCLUDES};${CMAKE_REQUIRED_LIBRARIES}")
  check_symbol_exists(${macro} mpi.h mpi_works_${key})
  if(NOT mpi_works_${key})
    unset(mpi_works_${key} CACHE)
    return()
  endif()

  add_library(mpi_${flavour} INTERFACE IMPORTED)
  target_include_directories(mpi_${flavour} INTERFACE ${CMAKE_REQUIRED_INCLUDES})
  target_link_libraries(mpi_${flavour} INTERFACE ${CMAKE_REQUIRED_LIBRARIES})
  find_program(SLUICE_LAUNCHER_${flavour} NAMES mpirun.${flavour} mpirun mpiexec NAMES_PER_DIR
               HINTS ${bin} NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH)
  # Open MPI 5 refuses to be held to the loopback interface, and needs no other on one host.
  execute_process(COMMAND ${SLUICE_LAUNCHER_${flavour}} --version OUTPUT_VARIABLE text ERROR_QUIET)
  if(text MATCHES "\\(Open ?(MPI|RTE)\\) [1-4]\\.")
    list(APPEND mpirun_options_openmpi --mca oob_tcp_if_include lo)
  else()
    # With its default of 512 fragments, 5.0.7 hangs on thousands of pending synchronous sends.
    list(APPEND mpirun_options_openmpi --mca btl_sm_free_list_max 65536)
  endif()
  set(SLUICE_MPIRUN_${flavour} ${SLUICE_LAUNCHER_${flavour}} ${mpirun_options_${flavour}} -n
      PARENT_SCOPE)
  set(SLUICE_MPI_FLAVOURS ${SLUICE_MPI_FLAVOURS} ${flavour} PARENT_SCOPE)
  message(STATUS "MPI: ${flavour}, ${CMAKE_REQUIRED_LIBRARIES}")
endfunction()

# Sets mpi_flags and mpi_bin from the compiler wrapper.
function(sluice_ask_mpicc)
  set(mpi_flags "" PARENT_SCOPE)
  find_program(MPI_C_COMPILER mpicc)
  if(MPI_C_COMPILER)
    execute_process(COMMAND ${MPI_C_COMPILER} -show OUTPUT_VARIABLE line ERROR_QUIET)
    separate_arguments(flags UNIX_COMMAND "${line}")
    get_filename_component(bin ${MPI_C_COMPILER} DIRECTORY)
    set(mpi_flags ${flags} PARENT_SCOPE)
    set(mpi_bin ${bin} PARENT_SCOPE)
  endif()
endfunction()

# Sets mpi_flags and mpi_bin from a package. One that was unpacked and not installed still names
# /usr, so its paths move to where its .pc file is.
function(sluice_ask_pkg_config package)
  set(mpi_flags "" PARENT_SCOPE)
  pkg_search_module(pc_${package} QUIET ${package})
  if(NOT pc_${package}_FOUND)
    return()
  endif()
  pkg_get_variable(home ${package} pcfiledir)
  set(prefix ${pc_${package}_PREFIX})
  set(flags ${pc_${package}_CFLAGS} -L${pc_${package}_LIBDIR} ${pc_${package}_LDFLAGS})
  if(home MATCHES "^(.+)/usr/lib")
    set(root ${CMAKE_MATCH_1})
    list(TRANSFORM flags REPLACE "^(-[IL])/usr" "\\1${root}/usr")
    set(prefix ${root}/usr)
  endif()
  set(mpi_flags ${flags} PARENT_SCOPE)
  set(mpi_bin ${prefix}/bin PARENT_SCOPE)
endfunction()

if(SLUICE_MPI)
  sluice_ask_mpicc()
  sluice_try_mpi(openmpi OPEN_MPI "${mpi_flags}" "${mpi_bin}")
  sluice_try_mpi(mpich MPICH_NUMVERSION "${mpi_flags}" "${mpi_bin}")
  sluice_ask_pkg_config(ompi-c)
  sluice_try_mpi(openmpi OPEN_MPI "${mpi_flags}" "${mpi_bin}")
  sluice_ask_pkg_config(mpich)
  sluice_try_mpi(mpich MPICH_NUMVERSION "${mpi_flags}" "${mpi_bin}")
endif()
if(NOT SLUICE_MPI_FLAVOURS)
  message(STATUS "MPI: none, so libsluice_mpi is left out and a flow spans one process")
endif()
