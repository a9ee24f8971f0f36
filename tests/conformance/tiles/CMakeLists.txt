spate_test(LIBRARIES spate::tests_harness)

# Nearly all of its time goes to lavapipe's compiler.
if(TEST test_conformance_tiles)
  set_property(TEST test_conformance_tiles APPEND PROPERTY ENVIRONMENT GALLIVM_PERF=nopt)
endif()
