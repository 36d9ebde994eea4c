sluice_unit_test(probe_pairs test_pairs.c)

sluice_test_program(test_probe_transports test_transports.c ../cli/run.c)
target_compile_definitions(test_probe_transports PRIVATE BIN="$<TARGET_FILE_DIR:sluice_cli>")
add_dependencies(test_probe_transports sluice_cli)
sluice_add_test(probe_transports COMMAND test_probe_transports)

# Whatever a test sends by TCP stays on the loopback interface.
set(loopback OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo UCX_NET_DEVICES=lo
             FI_PROVIDER=tcp FI_TCP_IFACE=lo)
set(tcp_openmpi OMPI_MCA_btl=self,tcp)
set(tcp_mpich UCX_TLS=self,tcp MPIR_CVAR_NOLOCAL=1)
set(two_openmpi "--allow-run-as-root --oversubscribe --host localhost:2 -n 2")
set(two_mpich "-launcher fork -hosts localhost -n 2")
set(labels_mpich thorough)

foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  set(target test_probe_network_${flavour})
  add_executable(${target} test_network.c meddling_mpi.c)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${target} PRIVATE sluice_mpi_${flavour} PkgConfig::CMOCKA PkgConfig::JANSSON
                                          ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES ENABLE_EXPORTS ON
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  set(mpirun ${SLUICE_MPIRUN_${flavour}})
  set(program $<TARGET_FILE:${target}>)
  set(common TIMEOUT 120 LABELS mpi ${labels_${flavour}} ENVIRONMENT CMOCKA_TEST_ABORT=1)

  sluice_add_test(probe_network_${flavour} COMMAND ${mpirun} 4 ${program} ${common} SLUICE_GPUS=0)
  sluice_add_test(probe_tcp_${flavour} COMMAND ${mpirun} 2 env ${tcp_${flavour}} ${program} tcp*
                  ${common} SLUICE_GPUS=0 ${loopback})
  if(SLUICE_HAVE_CUDA)
    add_dependencies(${target} cuda_double)
    sluice_add_test(probe_gpu_buffers_${flavour} COMMAND ${mpirun} 2 ${program} gpu*
                    ${common} ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_GPUS=2)
  endif()

  # The ranks leave without MPI_Finalize, so the launcher's status says nothing.
  foreach(stall a_dead_link long_messages a_frozen_rank a_rank_at_work the_first_link)
    set(name probe_stall_of_${stall}_${flavour})
    sluice_add_test(${name} COMMAND ${mpirun} 4 ${program} stall_of_${stall} ${common} SLUICE_GPUS=0)
    set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "all ranks gave up")
    if(NOT stall STREQUAL a_dead_link)
      set_property(TEST ${name} PROPERTY LABELS mpi thorough)
    endif()
  endforeach()

  sluice_add_test(probe_transports_${flavour} LABELS mpi thorough ENVIRONMENT ${loopback}
                  COMMAND test_probe_transports "${SLUICE_LAUNCHER_${flavour}} ${two_${flavour}}")
endforeach()
