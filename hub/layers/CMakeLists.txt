spate_library(PUBLIC spate::kernels spate::hub_formats spate::hub_picture)
