#include <fmt/format.h>

#include "benchd/v1/import.pb.h"
#include "client/commands/command.h"
#include "client/import/send_files.h"
#include "client/output/csv.h"
#include "client/output/labels.h"
#include "client/output/text.h"
#include "common/error.h"
#include "common/json.h"

namespace benchd::client {
namespace {

// What the flags add to another program's results.
v1::Result read_import_additions(const Arguments& arguments) {
  v1::Result additions;
  additions.set_node(valid_utf8(arguments.text("node").value_or("")));
  for (const auto& [key, value] : arguments.pairs("tag")) {
    if (!additions.mutable_tags()->insert({valid_utf8(key), valid_utf8(value)}).second) {
      fail(ErrorKind::invalid_input, "--tag {:.80} was given twice", key);
    }
  }
  return additions;
}

ExitStatus run_import(Context& context, const Arguments& arguments) {
  const v1::Result additions = read_import_additions(arguments);
  const v1::ImportResultsResponse reply = context.client().import_results(
      [&](const Client::ImportSink& send) { send_files(arguments.operands(), additions, send); });
  switch (context.format()) {
    case Format::json:
      context.out().raw() << to_indented_json(reply);
      break;
    case Format::csv:
      print_csv_row(context.out(), {"added", "already_known"});
      print_csv_row(context.out(),
                    {fmt::to_string(reply.added()), fmt::to_string(reply.already_known())});
      break;
    case Format::table:
      context.out().print({{"Added " + count_of(reply.added(), "result")},
                           {reply.already_known() == 0
                                ? ""
                                : fmt::format("; {} already known", reply.already_known())}});
      break;
  }
  if (reply.already_known() > 0 && additions.ByteSizeLong() > 0) {
    context.note("--node and --tag do not apply to results already known, which never change",
                 Style::caution);
  }
  return ExitStatus::success;
}

}  // namespace

Command import_command() {
  return {
      .name = "import",
      .summary = "Store the results in an export, or in Google Benchmark's or mixbench's output",
      .operands = {"FILE...", 1, Operands::any_number},
      .flags = {{"node", "NAME", "Where another program ran (default: as its file says)"},
                {"tag", "KEY=VALUE", "A label for another program's results; may be repeated"}},
      .run = run_import};
}

}  // namespace benchd::client
