#pragma once

// What a compiled kernel asks of the process that runs it. Both sides are compiled from this text.
#define SPATE_CUDA_SHIM_HOST                                                               \
  struct Host {                                                                            \
    struct Index {                                                                         \
      unsigned x, y, z;                                                                    \
    } thread, block, block_size, grid_size;                                                \
    unsigned lane;                                                                         \
    unsigned char* dynamic_shared;                                                         \
    void* scheduler;                                                                       \
    void (*barrier)(Host*);                                                                \
    /* Waits for the lanes of the mask, and gives the word that each of the 32 brought. */ \
    const unsigned* (*exchange)(Host*, unsigned mask, unsigned word);                      \
    /* Never returns. */                                                                   \
    void (*fault)(Host*, const char* cause);                                               \
    void* matrix_units;                                                                    \
    unsigned (*shared_address)(Host*, const void* place);                                  \
    /* An `asm volatile` statement, with pointers to its outputs and inputs. */            \
    void (*instruction)(Host*, const char* text, void* const* operands);                   \
    unsigned short (*to_half)(double);                                                     \
    float (*from_half)(unsigned short);                                                    \
  };

namespace spate::test::cuda_shim {

SPATE_CUDA_SHIM_HOST

}  // namespace spate::test::cuda_shim
