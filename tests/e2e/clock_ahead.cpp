// Preloaded, it puts the dates that a program writes a day ahead. Setting the whole clock wrong
// would also put off gRPC's timers, which the kernel runs by the true one.

#include <chrono>
#include <ctime>

std::chrono::system_clock::time_point std::chrono::system_clock::now() noexcept {
  timespec time{};
  ::clock_gettime(CLOCK_REALTIME, &time);
  return time_point(days(1) + seconds(time.tv_sec) + nanoseconds(time.tv_nsec));
}
