#include "spate/compiler/frontends/slang/crash_report.hpp"

#include <array>
#include <csignal>
#include <utility>

#include <pthread.h>
#include <unistd.h>

namespace spate::slang_frontend {
namespace {

constexpr std::array kCrashSignals{SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};
constexpr size_t kHandlerStackBytes = size_t{64} * 1024;

struct CrashWatch {
  std::string text;
  pthread_t thread{};
  std::array<struct sigaction, kCrashSignals.size()> earlier_actions{};
  stack_t earlier_stack{};
  std::array<char, kHandlerStackBytes> stack{};  ///< The thread's own may be what ran out.
};
CrashWatch crash_watch;

void restore_actions() {
  for (size_t index = 0; index < kCrashSignals.size(); ++index) {
    sigaction(kCrashSignals[index], &crash_watch.earlier_actions[index], nullptr);
  }
}

void report_crash(int signal) {
  if (pthread_equal(pthread_self(), crash_watch.thread) == 0) {
    restore_actions();
    raise(signal);
    return;
  }
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, crash_watch.text.data(), crash_watch.text.size());
  _exit(1);
}

}  // namespace

CrashReport::CrashReport(std::string text) {
  crash_watch.text = std::move(text);
  crash_watch.thread = pthread_self();
  const stack_t stack{.ss_sp = crash_watch.stack.data(), .ss_size = crash_watch.stack.size()};
  sigaltstack(&stack, &crash_watch.earlier_stack);
  struct sigaction action{};
  action.sa_handler = report_crash;
  action.sa_flags = SA_ONSTACK;
  for (size_t index = 0; index < kCrashSignals.size(); ++index) {
    sigaction(kCrashSignals[index], &action, &crash_watch.earlier_actions[index]);
  }
}

CrashReport::~CrashReport() {
  restore_actions();
  sigaltstack(&crash_watch.earlier_stack, nullptr);
}

}  // namespace spate::slang_frontend
