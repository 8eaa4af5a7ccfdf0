#include <fmt/ranges.h>

#include "client/commands/compare/report.h"
#include "client/output/junit.h"
#include "client/output/labels.h"
#include "client/output/table.h"

namespace benchd::client {
namespace {

Span outcome_label(v1::GateOutcome outcome) {
  if (outcome == v1::GATE_OUTCOME_NOT_TESTED) {
    return {"not tested", Style::caution};
  }
  return {last_word(v1::GateOutcome_Name(outcome)),
          outcome == v1::GATE_OUTCOME_PASSED ? Style::good : Style::bad};
}

std::string gate_case_name(const v1::GateCase& one, const Catalogue& catalogue) {
  std::vector<std::string> words{
      one.problem().workload(),
      one.backend(),
      one.platform(),
      one.variant(),
      case_parameters(one.problem(), one.execution_params(), catalogue),
      one.problem().regime() == v1::REGIME_SUSTAINED ? "(sustained)" : ""};
  std::erase(words, "");
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace

std::string case_parameters(const v1::Problem& problem,
                            const google::protobuf::Map<std::string, std::string>& execution,
                            const Catalogue& catalogue) {
  auto params = execution;
  params.insert(problem.params().begin(), problem.params().end());
  for (auto& [name, value] : params) {
    value = parameter_value(find_parameter(catalogue.find(problem.workload()), name), value,
                            problem.input_names());
  }
  return join_pairs(params);
}

void print_gate(const v1::Gate& gate, Context& context) {
  context.out().print({{gate.summary(), gate.failed_count() > 0 ? Style::bad : Style::bold}});
  Table table({{"outcome"}, {"device"}, {"case"}, {"why", Table::Layout::wrapped}}, 2);
  for (const v1::GateCase& one : gate.cases()) {
    if (one.outcome() != v1::GATE_OUTCOME_PASSED) {
      table.add_row({outcome_label(one.outcome()),
                     {one.node() + " " + one.device().name()},
                     {gate_case_name(one, context.catalogue())},
                     {one.reason()}});
    }
  }
  table.print(context.out());
}

std::string gate_as_junit(const v1::Gate& gate, const Catalogue& catalogue) {
  JunitSuite suite{.name = "benchctl compare"};
  for (const v1::GateCase& one : gate.cases()) {
    JunitCase made{.class_name = one.node() + " " + one.device().name(),
                   .name = gate_case_name(one, catalogue),
                   .type = outcome_label(one.outcome()).text,
                   .message = one.reason()};
    if (one.outcome() == v1::GATE_OUTCOME_NOT_TESTED) {
      made.outcome = JunitCase::Outcome::skipped;
    } else if (one.outcome() != v1::GATE_OUTCOME_PASSED) {
      made.outcome = JunitCase::Outcome::failed;
    }
    suite.cases.push_back(std::move(made));
  }
  return junit_report({suite});
}

}  // namespace benchd::client
