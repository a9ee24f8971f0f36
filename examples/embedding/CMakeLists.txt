# A program with one Splash and one Slang kernel. It takes an installed Spate, or with SPATE_GIT_URL fetches one.
cmake_minimum_required(VERSION 3.25)
project(Embedding LANGUAGES CXX)

set(SPATE_GIT_URL "" CACHE STRING "A repository to fetch Spate from")
set(SPATE_GIT_TAG main CACHE STRING "Its branch, tag or commit")
if(SPATE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Spate GIT_REPOSITORY "${SPATE_GIT_URL}" GIT_TAG "${SPATE_GIT_TAG}")
  FetchContent_MakeAvailable(Spate)
else()
  find_package(Spate 0.1 REQUIRED)
endif()

add_executable(embedding main.cpp)
spate_add_kernels(embedding SOURCES scale.splash clip.slang NAMESPACE kernels)
