sluice_unit_test(scratch_disk test_scratch_disk.c faults.c)
foreach(call access fallocate fcntl pread pwrite statfs statvfs)
  target_link_options(test_scratch_disk PRIVATE -Wl,--wrap=${call})
endforeach()
