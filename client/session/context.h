#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "client/command_line/arguments.h"
#include "client/connection/client.h"
#include "client/connection/credentials.h"
#include "client/connection/transient_daemon.h"
#include "client/output/catalogue.h"
#include "client/output/printer.h"
#include "common/text/words.h"

namespace benchd::client {

enum class ExitStatus : std::uint8_t {
  success = 0,
  job_failed = 1,
  bad_usage = 2,
  no_access = 3,
  finding = 4,
  interrupted = 130,
};

std::vector<Flag> global_flags();

// What every command works with. The daemon is not contacted until a command asks for it.
class Context {
 public:
  // With one of a command's own formats, format() is `table`. Two of those, markdown and latex,
  // need nothing more of the command.
  Context(const Arguments& arguments, Console& out, Console& err,
          const std::vector<std::string>& own_formats = {});

  [[nodiscard]] Format format() const { return format_; }
  Printer& printer() { return *printer_; }
  Console& out() { return out_; }
  Console& err() { return err_; }
  // A remark on standard error, after whatever has been printed so far.
  void note(const std::string& message, Style style = Style::faint);

  Client& client();
  // From now on the client is that of a new daemon, which ends with this context.
  void use_transient_daemon(TransientDaemon::Options options = {});
  [[nodiscard]] bool is_transient() const { return transient_ != nullptr; }
  // Whether this is a Slurm job with no daemon to turn to. A per-user daemon would not do: it may
  // have been started in another allocation, and it would be killed with this one.
  [[nodiscard]] bool is_alone_in_allocation() const;
  [[nodiscard]] const ServerFlags& server_flags() const { return server_flags_; }
  // "unix:PATH" or HOST:PORT, once there is a client.
  [[nodiscard]] const std::string& server_address() const { return server_address_; }
  const Catalogue& catalogue();
  // Makes the catalogue that of these nodes of a hub.
  void learn_workloads_of(const std::vector<std::string>& nodes);

  // A command line that reaches the same server: "benchctl watch 1f3a9c04".
  [[nodiscard]] std::string command_line(const std::string& command,
                                         const std::vector<std::string>& ids) const;

 private:
  Console& out_;
  Console& err_;
  ServerFlags server_flags_;
  Format format_;
  std::unique_ptr<Printer> printer_;
  std::unique_ptr<TransientDaemon> transient_;
  std::unique_ptr<Client> client_;
  std::string server_address_;
  std::optional<Catalogue> catalogue_;
};

}  // namespace benchd::client
