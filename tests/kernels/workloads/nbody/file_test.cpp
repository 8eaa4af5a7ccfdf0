#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <boost/algorithm/string/replace.hpp>

#include "common/error.h"
#include "kernels/workloads/nbody/body_file.h"

namespace benchd::nbody {
namespace {

using namespace std::string_view_literals;

BodyFile read_text(std::string_view text) { return read_bodies({.name = "in", .bytes = text}); }

auto throws_saying(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

TEST(BodyFile, AnIdThatWouldNotReadBackIsNotKept) {
  for (const std::string id : {"\xEF\xBB\xBFsun", "(1)", "[a]", "\"a b\""}) {
    const std::string text = "id,m,x,y,z,vx,vy,vz\n" + id + ",1,0,0,0,0,0,0\nb,1,1,0,0,0,0,0\n";
    EXPECT_THAT(read_text(text).ids, testing::ElementsAre(unnamed_body, "b")) << id;
  }
}

TEST(BodyFile, EveryOrdinaryFormGivesTheSameBodies) {
  const Bodies expected{{0.5, {1, 2, 3}, {0.015, 0.001, -6}}, {1, {7, 8, 9}, {0, 0, 1}}};
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): some files take two lines
  for (const std::string_view text : {
           "-1 0.5 1 2 3 0.015 0.001 -6\n-1 1 7 8 9 0 0 1\n\n",
           "0.5 1 2 3 0.015 0.001 -6\n1 7 8 9 0 0 1",
           "\xEF\xBB\xBF 0.5\t1  2 3 0.015 0.001 -6 \r\n\r\n1 7 8 9 0 0 1\r\n",
           "0.5 1 2 3 0.015 0.001 -6\r1 7 8 9 0 0 1\r",
           ".5 1. +2 3 1.5D-02 1E-3 -6\n1 7 8 9 0 0 1\n",
           "# two bodies\n0.5 1 2 3 0.015 0.001 -6 # light\n# 1 2 3\n1 7 8 9 0 0 1\n",
           "Run 12 of 2026-01-05\n\nmass x y z vx vy vz\n0.5 1 2 3 0.015 0.001 -6\n1 7 8 9 0 0 1\n",
           "id,m,x,y,z,vx,vy,vz\n1,0.5,1,2,3,0.015,0.001,-6\n2, 1, 7, 8, 9, 0, 0, 1\n",
           "Title;;;;;;;\n;;;;;;;\n0.5;1;2;3;0.015;0.001;-6;\n\"1\";\"7\";8;9;0;0;1;\n",
           "Sun 0.5 1 2 3 0.015 0.001 -6\nEarth 1 7 8 9 0 0 1\n",
           "# X Y Z V_x V_y V_z Mass\n1 2 3 0.015 0.001 -6 0.5\n7 8 9 0 0 1 1\n",
           "x [pc],y [pc],z [pc],vx,vy,vz,mass,note\n1,2,3,0.015,0.001,-6,0.5,a\n7,8,9,0,0,1,1,b\n",
           "Pos.X,y_pos,z_m,vel_x,VelocityY,vz_km_s,masses\n1,2,3,0.015,0.001,-6,0.5\n7,8,9,0,0,1,"
           "1",
           "x y z u v w mass\nm m m m/s m/s m/s kg\n1 2 3 0.015 0.001 -6 0.5\n7 8 9 0 0 1 1\n",
           "Two bodies that we made last week\n0.5 1 2 3 0.015 0.001 -6\n1 7 8 9 0 0 1\n",
           "0,1,2,3,4,5,6\n0.5,1,2,3,0.015,0.001,-6\n1,7,8,9,0,0,1\n",
           ",0,1,2,3,4,5,6,7\n0,4,0.5,1,2,3,0.015,0.001,-6\n1,5,1,7,8,9,0,0,1\n",
           "V1,V2,V3,V4,V5,V6,V7\n0.5,1,2,3,0.015,0.001,-6\n1,7,8,9,0,0,1\n",
           "m;x;y;z;vx;vy;vz\n0,5;1;2;3;1,5E-02;0,001;-6\n1;7;8;9;0;0;1\n",
           "0.5 1 2 3 0.15-001 0.001 -6\n0.1+001 7 8 9 0 0 1\n",
           "# 1:x 2:y 3:z 4:vx 5:vy 6:vz 7:mass\n1 2 3 0.015 0.001 -6 0.5\n7 8 9 0 0 1 1\n",
           "% x y z vx vy vz m\n1 2 3 0.015 0.001 -6 0.5\n7 8 9 0 0 1 1\n",
           "# Column 1: x\n# Column 2: y\n# Column 3: z\n# Column 4: vx\n# Column 5: vy\n"
           "# Column 6: vz\n# Column 7: mass of it\n1 2 3 0.015 0.001 -6 0.5\n7 8 9 0 0 1 1\n",
           "X Position\tY Position\tZ Position\tX Velocity\tY Velocity\tZ Velocity\tMass\n"
           "1\t2\t3\t0.015\t0.001\t-6\t0.5\n7\t8\t9\t0\t0\t1\t1\n",
           "x y z vx vy vz m\n\"1\" 1 2 3 0.015 0.001 -6 0.5\n\"2\" 7 8 9 0 0 1 1\n",
           "# the two bodies that we made yesterday\n0.5 1 2 3 0.015 0.001 -6\n1 7 8 9 0 0 1\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_EQ(read_text(text).bodies, expected);
  }
  // NOLINTEND(bugprone-suspicious-missing-comma)
}

TEST(BodyFile, EachFaultIsNamedWithItsLine) {
  const std::vector<std::pair<std::string_view, std::string>> faults{
      {"", "in: the file is empty"},
      {" \r\n\n", "in: the file is empty"},
      {"\177ELF\0\0"sv, "in: the file is binary"},
      {"\x1f\x8b\x08\0\0"sv, "in: the gzip file is cut short"},
      {"only a title\n", "in: found 0 bodies"},
      {"1 0 0 0 0 0 0\n", "in: found 1 bodies"},
      {"1 0 0 0 0 0 0\n1 1 0 0 0", "in:2: expected 7 columns as above, found 5; is the file trunc"},
      {"1 0 0 0\n1 1 0 0\n", "in:1: expected 7 or 8 columns"},
      {"1 nan 0 0 0 0 0\n1 1 0 0 0 0 0\n1 2 0 0 0 0 0\n", "in:1: 'nan' is not a finite number"},
      {"1 0 0 0 0 0 0\n\n1 1e999 0 0 0 0 0\n", "in:3: '1e999' is not a finite number"},
      {"1 0 0 0 0 0 0\n1 1x 0 0 0 0 0\n", "in:2: '1x' is not a number"},
      {"1 0 0 0 0 0 0\ntotal 1 1 1 1 1 1\n", "in:2: 'total' is not a number"},
      {"0,5 1,5 2,5 3,5 0,1 0,1 0,1\n", "in:1: '0,5' has a decimal comma"},
      {"0,5 1 2 3 0 0 0\n", "in:1: '0,5' has a decimal comma"},
      {"0,5;1;2;3;0;0;0\n1;1.234;0;0;0;0;0\n", "in:2: '1.234' is ambiguous"},
      {"1.234,5;1;2;3;0;0;0\n", "in:1: '1.234,5' is ambiguous"},
      {"\"0,5\",1,2,3,0,0,0\n", "in:1: '0,5' has a decimal comma"},
      {"1,0,0,0,0,0,0\n1,,0,0,0,0,0\n", "in:2: a value is missing"},
      {"1 0 0 0 0 0 0\n-2 1 0 0 0 0 0\n", "in:2: the mass -2 is negative"},
      {"0 0 0 0 0 0 0\n0 1 0 0 0 0 0\n", "in: every mass is zero"},
      {"1,about 1,0,0,0,0,0,0\n2,1,1,0,0,0,0,0\n", "in:1: 'about 1' is not a number"},
      {"id,m,x,y,z,vx,vy,vz\n1,1,0,0,0,0,0,\n", "in:2: the header names 8 columns"},
      {"1,1,0,0,0,0,0,0\nTotal,1,0,0,0,0,0,0\n", "in:2: 'Total' looks like a summary"},
      {"0.5 1 2 3 0 0 0 9\n", "in:1: the id '0.5' is not a whole number"},
      {"id,x,y,z,vx,vy,vz\n1,2,3,4,0,0,0\n", "in:1: the header has no column for mass;"},
      {"# id x y z vx vy vz\n1 2 3 4 0 0 0\n", "in:1: the header has no column for mass;"},
      {"m x y z px py pz\n1 2 3 4 0 0 0\n", "in:1: the header has no column for vx, vy, vz;"},
      {"a,b,c,d,e,f,g\n1,2,3,4,0,0,0\n", "in:1: the header has no column for mass, x,"},
      {"ID qx qy qz ux uy uz\n1 2 3 4 0 0 0\n", "in:1: the header has no column for mass,"},
      {"# id,qx,qy,qz,ux,uy,uz\n1,2,3,4,0,0,0\n", "in:1: the header has no column for mass,"},
      {"Body,Pos 1,Pos 2,Pos 3,Vel 1,Vel 2,Vel 3\n1,2,3,4,0,0,0\n", "in:1: the header has no col"},
      {"# p[0] p[1] p[2] s[0] s[1] s[2] mass\n1 2 3 4 0 0 1\n", "in:1: the header has no column"},
      {"6,0,1,2,3,4,5\n0.5,1,2,3,0,0,0\n", "in:1: this may be pandas' header"},
      {"V1 V2 V3 V4 V5 V6\n\"1\" 1 2 3 0 0 0\n", "in:2: expected 7 or 8 columns"},
      {"m,x,y,z,vx,vy,vz\n1,NA,NA,NA,NA,NA,NA\n1,2,3,4,0,0,0\n", "in:2: 'NA' is not a number"},
      {"m,x,x,y,z,vx,vy,vz\n1,2,3,4,5,0,0,0\n", "in:1: the header has x in both columns 2 and 3"},
  };
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { read_text(fault.first); }, throws_saying(fault.second));
  }
}

TEST(BodyFile, BodiesAtOnePointNeedSoftening) {
  const BodyFile file = read_text("1 5 5 5 0 0 0\n1 0 0 0 0 0 0\n\n1 5 5 5.00000001 0 0 0\n");
  EXPECT_THAT([&] { require_computable<float>(file, 0); }, throws_saying("lines 1 and 4"));
  EXPECT_NO_THROW(require_computable<float>(file, 0.01));
  EXPECT_NO_THROW(require_computable<double>(file, 0));
}

TEST(BodyFile, ValuesBeyondThePrecisionAreRefused) {
  const BodyFile file = read_text("1 0 0 0 0 0 0\n1 3e19 0 0 0 0 0\n");
  EXPECT_THAT([&] { require_computable<float>(file, 0); }, throws_saying("in:2: a value is too"));
  EXPECT_NO_THROW(require_computable<double>(file, 0));
}

TEST(BodyFile, ValuesBelowThePrecisionAreRefused) {
  const BodyFile light = read_text("1 0 0 0 0 0 0\n1e-40 1 0 0 0 0 0\n");
  EXPECT_THAT([&] { require_computable<float>(light, 0); }, throws_saying("in:2: the mass is too"));
  const BodyFile close = read_text("1 0 0 0 0 0 0\n1 1e-14 0 0 0 0 0\n");
  EXPECT_THAT([&] { require_computable<float>(close, 0); }, throws_saying("lines 1 and 2"));
  EXPECT_NO_THROW(require_computable<double>(close, 0));
}

RC_GTEST_PROP(BodyFile, WrittenBodiesReadBackToTheBitWithAnySeparator, ()) {
  Bodies bodies(*rc::gen::inRange(2, 20));
  const auto any_vector = [] {
    const auto any = rc::gen::arbitrary<double>();
    return Vec3{*any, *any, *any};
  };
  const std::string separator = *rc::gen::element<std::string>(" ", "\t", "  ", ",", ", ", ";");
  const std::string line_end = *rc::gen::element<std::string>("\n", "\r\n", " \n\n");
  std::string text;
  for (Body& body : bodies) {
    body = {*rc::gen::positive<double>(), any_vector(), any_vector()};
    std::string line = format_body("7", body);
    line.pop_back();
    text += boost::replace_all_copy(line, " ", separator) + line_end;
  }
  RC_ASSERT(read_text(text).bodies == bodies);
}

RC_GTEST_PROP(BodyFile, ADamagedLineIsNeverDroppedInSilence, ()) {
  std::string text = "-1 0.5 1.5 2 3 0.015 1e-3 -6\n-1 1 7 8 9 0 0 1\n-1 2 4 5.25 6 0 1 0\n";
  // A comment sign is the one character that may rightly remove a line.
  text[*rc::gen::inRange<std::size_t>(0, text.size())] =
      *rc::gen::distinctFrom(rc::gen::arbitrary<char>(), '#');
  try {
    RC_ASSERT(read_text(text).bodies.size() == 3U);
  } catch (const Error& error) {
    RC_ASSERT(error.kind() == ErrorKind::invalid_input);
    RC_ASSERT(std::string_view(error.what()).starts_with("in:"));
  }
}

}  // namespace
}  // namespace benchd::nbody
