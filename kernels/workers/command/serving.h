#pragma once

namespace benchd::command {

// The whole of the worker's main().
int serve(int argc, char** argv);

}  // namespace benchd::command
