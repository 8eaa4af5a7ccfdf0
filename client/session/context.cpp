#include "client/session/context.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "client/output/labels.h"
#include "common/os/process.h"

namespace benchd::client {
namespace {

Format read_format(const Arguments& arguments, const std::vector<std::string>& own_formats) {
  std::vector<std::string> names{"table", "json", "csv"};
  const std::size_t usual_count = names.size();
  names.insert(names.end(), own_formats.begin(), own_formats.end());
  const std::size_t chosen = choose("format", arguments.text("format").value_or("table"), names);
  return chosen < usual_count ? static_cast<Format>(chosen) : Format::table;
}

std::unique_ptr<Printer> make_printer(Format format, Console& console) {
  switch (format) {
    case Format::json:
      return make_json_printer(console);
    case Format::csv:
      return make_csv_printer(console);
    case Format::table:
      break;
  }
  return make_table_printer(console);
}

Catalogue ask_for_catalogue(Client& client, const std::vector<std::string>& nodes) {
  v1::ListWorkloadsRequest request;
  request.mutable_nodes()->Add(nodes.begin(), nodes.end());
  const auto reply = client.call<v1::ListWorkloadsResponse>(request);
  return Catalogue({reply.workloads().begin(), reply.workloads().end()}, client.node().id());
}

}  // namespace

std::vector<Flag> global_flags() {
  return {
      {"server", "ADDRESS",
       "unix:PATH or HOST:PORT (default: $BENCHD_SERVER, else your login, the system daemon or "
       "your own)"},
      {"token-file", "FILE", "Holds the token for TCP (default: $BENCHD_TOKEN, else your login's)"},
      {"ca-file", "FILE",
       "The certificate to trust for TLS: a site's authority, or the daemon's own"},
      {"format", "FORMAT", "table, json or csv (default: table)"},
      {"help", "", "Show this help"},
      {"version", "", "Show the version"},
  };
}

Context::Context(const Arguments& arguments, Console& out, Console& err,
                 const std::vector<std::string>& own_formats)
    : out_(out),
      err_(err),
      server_flags_{arguments.text("server"), arguments.text("token-file"),
                    arguments.text("ca-file")},
      format_(read_format(arguments, own_formats)),
      printer_(make_printer(format_, out)) {
  if (const auto format = arguments.text("format"); format == "markdown" || format == "latex") {
    out.set_markup(format == "latex" ? Markup::latex : Markup::markdown);
  }
}

void Context::note(const std::string& message, Style style) {
  out_.raw().flush();
  err_.print_text(message, style);
}

Client& Context::client() {
  if (!client_) {
    const Notify notify = [this](const std::string& message) { note(message); };
    Server server =
        transient_ ? transient_->server() : server_with_credentials(server_flags_, notify);
    server_address_ = server.address;
    client_ = std::make_unique<Client>(std::move(server), notify);
  }
  return *client_;
}

void Context::use_transient_daemon(TransientDaemon::Options options) {
  client_.reset();
  transient_ = std::make_unique<TransientDaemon>(std::move(options));
}

bool Context::is_alone_in_allocation() const {
  return !environment_text("SLURM_JOB_ID").empty() && !has_standing_server(server_flags_);
}

const Catalogue& Context::catalogue() {
  if (!catalogue_) {
    catalogue_ = ask_for_catalogue(client(), {"all"});
  }
  return *catalogue_;
}

void Context::learn_workloads_of(const std::vector<std::string>& nodes) {
  catalogue_ = ask_for_catalogue(client(), nodes);
}

std::string Context::command_line(const std::string& command,
                                  const std::vector<std::string>& ids) const {
  std::string line = "benchctl ";
  for (const auto& [flag, value] : {std::pair("server", server_flags_.address),
                                    std::pair("token-file", server_flags_.token_file),
                                    std::pair("ca-file", server_flags_.ca_file)}) {
    if (value) {
      line += fmt::format("--{} {} ", flag, shell_word(*value));
    }
  }
  line += command;
  for (const std::string& id : ids) {
    line += " " + shell_word(short_id(id));
  }
  return line;
}

}  // namespace benchd::client
