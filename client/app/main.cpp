#include <unistd.h>

#include <clocale>
#include <iostream>

#include "client/app/benchctl.h"
#include "common/remote/set_up.h"

int main(int argc, char** argv) {
  benchd::remote::set_up_grpc();
  using benchd::client::Console;
  std::setlocale(LC_CTYPE, "C.UTF-8");  // for the widths of characters: all output is UTF-8
  Console out(std::cout, STDOUT_FILENO);
  Console err(std::cerr, STDERR_FILENO);
  return static_cast<int>(benchd::client::run_benchctl({argv + 1, argv + argc}, out, err));
}
