// `plot`, tables for documents, ranges, and inputs by their names.

#include <algorithm>
#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>

#include "benchd/v1/compare.pb.h"
#include "common/model/json.h"
#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

class Figures : public FakeNode {
 protected:
  Outcome plot(const Words& flags) const {
    return daemon.benchctl(Words{"plot", "fake", "--output", scratch / "figure.svg"} + flags);
  }

  // It throws unless the picture is well-formed. Each text is there with its place across.
  [[nodiscard]] std::map<std::string, double> texts() const {
    boost::property_tree::ptree tree;
    read_xml((scratch / "figure.svg").string(), tree);
    std::map<std::string, double> found;
    for (const auto& [name, element] : tree.get_child("svg")) {
      if (name == "text") {
        found[element.data()] = element.get<double>("<xmlattr>.x");
      }
    }
    return found;
  }
};

TEST_F(Figures, ASweepIsLinesAndNothingUnlikeIsPooled) {
  ASSERT_THAT(submit({"--size", "2..1kx8", "--variant", "slow,fast", "--device", "gpu"}).results,
              SizeIs(16));
  const Outcome drawn = plot({"--x", "size", "--series", "variant", "--format", "csv"});
  EXPECT_THAT(drawn.out,
              AllOf(HasSubstr("slow gpu:1,2,125,things/s"), HasSubstr("fast gpu:0,16,62.5,")));
  auto at = texts();
  EXPECT_TRUE(at.contains("fake on Fake GPU") && at.contains("fast gpu:1"));
  EXPECT_NEAR(at.at("16") - at.at("2"), at.at("1024") - at.at("128"), 0.2);
  ASSERT_TRUE(exited(plot({"--x", "size", "--log", "none"}), 0));
  at = texts();
  EXPECT_LT(at.at("128") - at.at("2"), (at.at("1024") - at.at("128")) / 4);
}

TEST_F(Figures, ChoicesAreBarsWithIntervalsAndTheirNamesStayText) {
  for (const char* slowdown : {"1", "1.01"}) {
    write_file(scratch / "gpu0.slowdown", slowdown);
    submit({"--tag", "who=</text><a>&"});
    submit({"--tag", "who=b"});
  }
  ASSERT_TRUE(exited(plot({"--x", "who", "--title", "<&>"}), 0));
  EXPECT_TRUE(texts().contains("</text><a>&") && texts().contains("<&>"));
  EXPECT_THAT(read_file(scratch / "figure.svg"),
              AllOf(HasSubstr("url(#shade0)"), HasSubstr("\"interval\"")));
}

TEST_F(Figures, VersionsKeepTheirOrderAndUntaggedRunsMakeNoSeries) {
  submit({"--tag", "v=1.9", "--tag", "dt=2.5"});
  submit({"--tag", "v=1.10", "--tag", "dt=1.5"});
  submit({"--tag", "other=1"});
  ASSERT_TRUE(exited(plot({"--x", "v"}), 0));
  EXPECT_LT(texts().at("1.9"), texts().at("1.10"));
  ASSERT_TRUE(exited(plot({"--x", "dt"}), 0));
  EXPECT_LT(texts().at("1.5"), texts().at("2.5"));
  const Outcome drawn = plot({"--x", "size", "--series", "v", "--format", "csv"});
  EXPECT_TRUE(exited(drawn, 0, "Left out the results that have no v"));
  EXPECT_EQ(std::ranges::count(drawn.out, '\n'), 3);
  EXPECT_TRUE(exited(plot({"--x", "v", "--series", "other"}), 2, "no result has all of"));
}

TEST_F(Figures, MistakesAreNamedAndLeaveNoFile) {
  EXPECT_TRUE(exited(plot({"--x", "size"}), 2, "no valid result"));
  submit({});
  EXPECT_TRUE(exited(plot({"--x", "sise"}), 2, "did you mean 'size'"));
  EXPECT_TRUE(exited(plot({"--x", "variant", "--log", "x"}), 2, "logarithmic"));
  EXPECT_TRUE(exited(plot({}), 2, "--x"));
  EXPECT_FALSE(exists(scratch / "figure.svg"));
}

TEST_F(Figures, AnInputGoesByItsName) {
  const Reply run = submit({"--input", write_file(scratch / "a_1.mtx", "a"), "--input",
                            write_file(scratch / "b.mtx", "b")});
  EXPECT_THAT(daemon.ask({"results", "--param", "input=some/where/b.mtx"}).results, SizeIs(1));
  EXPECT_THAT(daemon.benchctl({"compare", "--param", "input=b.mtx"}).out,
              AllOf(HasSubstr("input=b.mtx label"), Not(HasSubstr("a_1"))));
  submit({"--input", write_file(scratch / "b.mtx", "abc")});
  EXPECT_THAT(daemon.benchctl({"compare"}).out, HasSubstr("input=b.mtx (ba7816bf)"));
  EXPECT_THAT(daemon.benchctl({"export", "--format", "csv"}).out,
              AllOf(HasSubstr("file.input"), HasSubstr(",b.mtx,")));
  EXPECT_THAT(daemon.benchctl({"show", run.jobs.at(0).id(), "--format", "latex"}).out,
              AllOf(HasSubstr("\\begin{tabular}"), HasSubstr("& a\\_1.mtx &"),
                    Not(HasSubstr("series key"))));
}

TEST_F(Figures, ModelsAreRankedWithTheSpreadOfTheirDevices) {
  write_file(scratch / "gpu1.slowdown", "1.25");
  write_file(scratch / "cpu.slowdown", "10");
  submit({"--device", "all"});
  v1::CompareResponse reply;
  parse_json(daemon.benchctl({"compare", "--by", "model", "--format", "json"}).out, reply);
  ASSERT_EQ(reply.rankings_size(), 1);
  const auto& models = reply.rankings(0).models();
  ASSERT_EQ(models.size(), 2);
  EXPECT_EQ(models[0].model(), "Fake GPU");
  EXPECT_DOUBLE_EQ(models[0].value(), 900);
  EXPECT_DOUBLE_EQ(models[0].lowest(), 800);
  EXPECT_NEAR(models[0].spread(), 0.158, 0.001);
  EXPECT_NEAR(models[1].ratio(), 1.0 / 9, 1e-9);
  EXPECT_FALSE(models[1].has_spread());
  EXPECT_THAT(daemon.benchctl({"compare", "--by", "model", "--format", "markdown"}).out,
              HasSubstr("| 1 | Fake GPU | 2 |"));
}

}  // namespace
}  // namespace benchd::e2e
