# A sanitizer adds symbols of its own.
if(SLUICE_SANITIZE)
  return()
endif()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
sluice_add_test(structure_layers TIMEOUT 60
                COMMAND ${here}/layers.sh ${PROJECT_SOURCE_DIR} $<TARGET_OBJECTS:sluice_objects>)
sluice_add_test(structure_exports TIMEOUT 60
                COMMAND ${here}/exports.sh check ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
sluice_add_test(structure_faults_are_found TIMEOUT 60
                COMMAND ${here}/faults_are_found.sh ${CMAKE_C_COMPILER})
