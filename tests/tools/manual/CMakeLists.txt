spate_test(TOPIC catalogue LIBRARIES spate::kernels)
spate_test(TOPIC reference LIBRARIES spate::dsl_check spate::dsl_prelude)
