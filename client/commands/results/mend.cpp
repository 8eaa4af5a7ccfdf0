#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>

#include "benchd/v1/record.pb.h"
#include "client/output/csv.h"
#include "client/output/labels.h"
#include "client/output/table.h"
#include "client/session/command.h"
#include "client/session/queries.h"
#include "client/session/result_filter.h"
#include "common/error.h"
#include "common/model/json.h"

namespace benchd::client {
namespace {

using google::protobuf::util::TimeUtil;

v1::ResultChoice read_choice(const Arguments& arguments, const std::vector<std::string>& ids) {
  // Elsewhere an empty value does not filter. Here an unset variable would take too much.
  for (const Flag& flag : result_filter_flags()) {
    if (std::ranges::count(arguments.values(flag.name), "") > 0) {
      fail(ErrorKind::invalid_input, "--{} needs a value", flag.name);
    }
  }
  v1::ResultChoice choice;
  choice.mutable_ids()->Add(ids.begin(), ids.end());
  *choice.mutable_filter() = read_result_filter(arguments);
  return choice;
}

// Of a DeleteResultsResponse or a TagResultsResponse.
void print_groups(Context& context, const auto& response, const std::string& verb) {
  Table table({{"node"}, {"workload"}, {"results", Table::Layout::right}, {"first"}, {"last"}}, 2);
  switch (context.format()) {
    case Format::json:
      context.out().raw() << to_indented_json(response);
      break;
    case Format::csv:
      print_csv_row(context.out(),
                    {"node", "workload", "count", "first_started_at", "last_started_at"});
      for (const v1::ResultGroup& group : response.groups()) {
        print_csv_row(context.out(), {group.node(), group.workload(), std::to_string(group.count()),
                                      TimeUtil::ToString(group.first_started_at()),
                                      TimeUtil::ToString(group.last_started_at())});
      }
      break;
    case Format::table:
      context.out().print({{verb + " " + count_of(response.count(), "result")}});
      for (const v1::ResultGroup& group : response.groups()) {
        table.add_row({{group.node()},
                       {group.workload()},
                       {std::to_string(group.count())},
                       {local_time(group.first_started_at())},
                       {local_time(group.last_started_at())}});
      }
      table.print(context.out());
      break;
  }
}

ExitStatus run_delete(Context& context, const Arguments& arguments) {
  v1::DeleteResultsRequest request;
  *request.mutable_results() = read_choice(arguments, arguments.operands());
  request.set_note(valid_utf8(arguments.text("note").value_or("")));
  request.set_confirmed(arguments.is_on("yes"));
  const auto response = context.client().call<v1::DeleteResultsResponse>(request);
  print_groups(context, response, request.confirmed() ? "Deleted" : "Would delete");
  if (request.confirmed() || response.count() == 0) {
    return ExitStatus::success;
  }
  context.note(
      "Nothing was deleted; add --yes. It cannot be undone, but an export can be imported again",
      Style::caution);
  return ExitStatus::bad_usage;
}

ExitStatus run_tag(Context& context, const Arguments& arguments) {
  v1::TagResultsRequest request;
  std::vector<std::string> ids;
  for (const std::string& operand : arguments.operands()) {
    const std::string word = valid_utf8(operand);
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) {
      ids.push_back(word);
    } else if (!request.mutable_tags()
                    ->insert({word.substr(0, equals), word.substr(equals + 1)})
                    .second) {
      fail(ErrorKind::invalid_input, "the tag {:.80} was given twice", word.substr(0, equals));
    }
  }
  for (const std::string& key : arguments.values("remove")) {
    if (key.find('=') != std::string::npos) {
      fail(ErrorKind::invalid_input, "--remove takes a tag's key alone, not '{:.80}'", key);
    }
    request.add_removed_tags(valid_utf8(key));
  }
  if (request.tags().empty() && request.removed_tags().empty()) {
    fail(ErrorKind::invalid_input,
         "give KEY=VALUE to set a tag, or --remove KEY; --tag only chooses the results");
  }
  *request.mutable_results() = read_choice(arguments, ids);
  print_groups(context, context.client().call<v1::TagResultsResponse>(request),
               "Changed the tags of");
  return ExitStatus::success;
}

std::string what_went(const v1::ResultDeletion& deletion) {
  constexpr int most_named = 4;
  std::vector<std::string> parts;
  for (int i = 0; i < std::min(most_named, deletion.groups_size()); ++i) {
    const v1::ResultGroup& group = deletion.groups(i);
    parts.push_back(fmt::format("{} {} of {}", group.count(), group.workload(), group.node()));
  }
  return fmt::format("{}{}", fmt::join(parts, ", "),
                     deletion.groups_size() > most_named ? " and more" : "");
}

ExitStatus run_deletions(Context& context, const Arguments& arguments) {
  Listing<v1::ResultDeletion> listing(
      [&](const std::string& token, std::uint32_t size) {
        v1::ListDeletionsRequest request;
        request.set_page_token(token);
        request.set_page_size(size);
        const auto reply = context.client().call<v1::ListDeletionsResponse>(request);
        return Listing<v1::ResultDeletion>::Page{
            {reply.deletions().begin(), reply.deletions().end()}, reply.next_page_token()};
      },
      read_limit(arguments));
  v1::ListDeletionsResponse all;
  listing.for_each([&](const v1::ResultDeletion& one) { *all.add_deletions() = one; });
  Table table({{"when"}, {"by"}, {"on"}, {"results"}, {"note", Table::Layout::wrapped}});
  switch (context.format()) {
    case Format::json:
      context.out().raw() << to_indented_json(all);
      break;
    case Format::csv:
      print_csv_row(context.out(), {"deleted_at", "deleted_by", "node", "note", "result_id"});
      for (const v1::ResultDeletion& one : all.deletions()) {
        for (const std::string& id : one.result_ids()) {
          print_csv_row(context.out(), {TimeUtil::ToString(one.deleted_at()), one.deleted_by(),
                                        one.node(), one.note(), id});
        }
      }
      break;
    case Format::table:
      for (const v1::ResultDeletion& one : all.deletions()) {
        table.add_row({{local_time(one.deleted_at()), Style::faint},
                       {one.deleted_by()},
                       {one.node()},
                       {what_went(one)},
                       {one.note()}});
      }
      table.print(context.out());
      break;
  }
  explain_listing(context, "deletion", listing.count(), listing.cut_short(), "");
  return ExitStatus::success;
}

}  // namespace

Command tag_command() {
  return {.name = "tag",
          .summary = "Set or remove tags of the results that have these ids, or meet every filter",
          .operands = {"[JOB|RESULT...] [KEY=VALUE...]", 0, Operands::any_number},
          .flags = result_filter_flags({{"remove", "KEY", "Take this tag away; may be repeated"}}),
          .run = run_tag};
}

Command delete_command() {
  return {.name = "delete",
          .summary = "Delete the results that have these ids, or meet every filter",
          .operands = {"[JOB|RESULT...]", 0, Operands::any_number},
          .flags = result_filter_flags({{"yes", "", "Do it; otherwise it only says what would go"},
                                        {"note", "TEXT", "Why, for the record"}}),
          .run = run_delete};
}

Command deletions_command() {
  return {.name = "deletions",
          .summary = "List who deleted which results, newest first",
          .flags = {limit_flag()},
          .run = run_deletions};
}

}  // namespace benchd::client
