#include "tests/kernels/workloads/bem/bempp.h"

#include <fmt/core.h>

#include <complex>
#include <map>

namespace benchd::test {
namespace {

using Values = std::vector<std::complex<double>>;

// Computed in fp64 with Bempp-cl 0.4.2 (T. Betcke and M. Scroggs, MIT licence). By level, kind and
// operator: the Frobenius norm, trace and bilinear form, or the field by point and component.
const Values& bempp_values(const std::string& key) {
  // clang-format off
  static const std::map<std::string, Values> values{
      {"2 boundary laplace_single_layer",
       {{0.237190184826825, 0}, {0.936024926017822, 0},
        {1.73581960720222, 0}}},
      {"2 boundary laplace_double_layer",
       {{0.123091221195493, 0}, {-0.549219356247929, 0},
        {-0.868979845590871, 0}}},
      {"2 boundary helmholtz_single_layer",
       {{0.210798076750268, 0}, {0.776869622167606, 0.408084468657944},
        {-0.954652712727781, -2.52768917193287}}},
      {"2 boundary helmholtz_double_layer",
       {{0.252928044779301, 0}, {-0.620061369937641, -0.0481730683140009},
        {5.46943428919787, -0.305386008737811}}},
      {"2 boundary maxwell_electric_field",
       {{1.2935099153955, 0}, {0.978595279371096, 11.2063566265178},
        {43.5972476215842, -10.598636960202}}},
      {"2 boundary maxwell_magnetic_field",
       {{0.225902911272417, 0}, {6.59570016332356e-06, 1.31921877950191e-09},
        {-12.7152941475684, 8.14872840445345}}},
      {"2 potential laplace_single_layer",
       {{0.818518716979454, 0}, {0.00866224210283507, 0},
        {0.0795977181481061, 0}, {0.162472544704869, 0}}},
      {"2 potential laplace_double_layer",
       {{-1.17067124264717, 0}, {0.532353415059486, 0},
        {-0.248552775610277, 0}, {0.0397541551868356, 0}}},
      {"2 potential helmholtz_single_layer",
       {{-0.0765622943786229, 1.07584013432146}, {-0.690914146569301, -0.718677970688874},
        {0.346322775596639, -0.316976383471924}, {-0.153040895197514, 0.162282862260253}}},
      {"2 potential helmholtz_double_layer",
       {{-2.34090620927234, -1.50003604696106}, {2.20339123578425, -0.585388515957167},
        {-0.00331358118390181, 0.155997649938965}, {0.134120245191887, -0.0784882669669888}}},
      {"2 potential maxwell_electric_field",
       {{-1.86926241178294, -2.41521746775417}, {0.360932904476617, -1.9077205769135},
        {0.182206979481674, -0.667415064229107}, {1.18305504988627, -2.36907832666384},
        {-0.453632280393579, -1.50492264380309}, {-1.21226425756793, -0.0195363566461215},
        {0.45865392317021, 0.622848016204142}, {0.376465616526906, 0.126433839573938},
        {-0.0285925907152267, -0.814657032027148}, {-0.353177811668185, -0.2044872630688},
        {0.145955836180968, -0.0447964454498535}, {0.273797238736386, 0.13264154278058}}},
      {"2 potential maxwell_magnetic_field",
       {{-0.155910879418779, -2.26675141504496}, {-1.26092816774456, -1.37677471066977},
        {-1.49455150466934, -2.77595218224706}, {-1.29577726932329, -1.56778202032333},
        {0.694262870742838, -0.995033604089038}, {0.593191196924982, -2.83646606090698},
        {0.174835794042404, 0.202431206632596}, {0.0621334451325773, 0.926078382604894},
        {0.696689346985245, 0.209454991138869}, {0.238104114979826, -0.0277284613041841},
        {0.391625169071855, 0.259951811945413}, {0.0899246864606152, 0.0320929138839632}}},
      {"5 boundary laplace_single_layer",
       {{0.00552300218026929, 0}, {0.128889814619029, 0},
        {1.84107273915069, 0}}},
      {"5 boundary laplace_double_layer",
       {{0.00280113613219992, 0}, {-0.0744168556652696, 0},
        {-0.920419386202339, 0}}},
      {"5 boundary helmholtz_single_layer",
       {{0.00552057839919307, 0}, {0.128820366159082, 0.00338355011738601},
        {-1.15104702081034, 2.07270642656629}}},
      {"5 boundary helmholtz_double_layer",
       {{0.00327373975420556, 0}, {-0.0744530077060208, -1.19805413692813e-06},
        {-1.49873488411482, -1.74565470808397}}},
      {"5 boundary maxwell_electric_field",
       {{3.37171069179662, 0}, {0.00304272032581954, 293.011944624351},
        {9.53373934928757, -10.6568464986491}}},
      {"5 boundary maxwell_magnetic_field",
       {{0.00267796379323892, 0}, {4.23646350913576e-07, -2.94964508633278e-20},
        {8.85947139210351, 5.6052846043611}}},
      {"5 potential laplace_single_layer",
       {{0.8346332972604, 0}, {0.00681795582601137, 0},
        {0.0635811573437503, 0}, {0.173210133509553, 0}}},
      {"5 potential laplace_double_layer",
       {{-1.17094783213504, 0}, {0.542753436240386, 0},
        {-0.281716343566634, 0}, {0.0431722805970832, 0}}},
      {"5 potential helmholtz_single_layer",
       {{0.725957028696519, 0.51493631676858}, {-0.395911650054567, 0.273140662646045},
        {-0.3621409469039, 0.041913143721414}, {-0.22486740937652, 0.00513418603119161}}},
      {"5 potential helmholtz_double_layer",
       {{-1.42247963343789, -0.0694439312647462}, {0.459098879403538, -0.248565957264409},
        {-0.331610170011864, -0.266700328367235}, {-0.0889256581063665, 0.07764575824169}}},
      {"5 potential maxwell_electric_field",
       {{-0.772554619656618, -1.02089093525404}, {-0.386982906746083, -0.893378215197224},
        {-0.123649934573734, -0.454023587856016}, {-0.583552678888312, -1.11679189213679},
        {-0.418623277183694, -1.22798756566545}, {-0.203527288312923, 0.307906704876674},
        {-0.255270231258551, -0.413824530436375}, {-0.151033811146082, -0.658109698816974},
        {-0.280091747181822, 0.304654233583942}, {0.0784697157739393, -0.239952440752717},
        {0.206999785100626, -0.0517630676837723}, {-0.0263315711757696, 0.0643691249638084}}},
      {"5 potential maxwell_magnetic_field",
       {{-1.20631627961689, -0.341865674326393}, {-1.10033898359875, -0.13792466177173},
        {-1.90295772139142, -0.344398497102474}, {-1.41734003023457, -0.201117405699565},
        {-0.560134772595301, -0.271218285414394}, {-1.50934533177203, -0.547581639774484},
        {0.109429285913448, -0.013395333943954}, {0.0899615326320067, -0.243292758586151},
        {-0.715391927613161, -0.652660084567977}, {0.18833323536177, -0.0392044709389892},
        {-0.113957428955952, 0.238323985498169}, {-0.0961586810117038, 0.0913586924392961}}},
  };
  // clang-format on
  return values.at(key);
}

std::complex<double> complex_output(const v1::Result& result, const std::string& name) {
  return {result.outputs().at(name + "_re"), result.outputs().at(name + "_im")};
}

std::vector<Deviation> field_deviation(const v1::Result& result, const Values& expected) {
  const std::size_t components = expected.size() / 4;
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const std::string name = fmt::format("field_{}_{}", i / components, i % components);
    error += std::norm(complex_output(result, name) - expected[i]);
    size += std::norm(expected[i]);
  }
  return {{"field", std::sqrt(error / size), 2e-5}};
}

std::vector<Deviation> matrix_deviations(const v1::Result& result, const Values& expected) {
  const bool is_magnetic = result.params().at("operator") == "maxwell_magnetic_field";
  const bool is_double_layer = result.params().at("operator").ends_with("double_layer");
  const double trace_error = std::abs(complex_output(result, "trace") - expected[1]);
  // The magnetic trace is nearly zero, so its error is absolute.
  return {{"frobenius", std::abs(result.outputs().at("frobenius") / expected[0] - 1.0),
           is_magnetic || is_double_layer ? 5e-5 : 1e-5},
          is_magnetic ? Deviation{"trace", trace_error, 2e-5}
                      : Deviation{"trace", trace_error / std::abs(expected[1]),
                                  is_double_layer ? 1e-4 : 1e-5},
          {"bilinear", std::abs(complex_output(result, "bilinear") / expected[2] - 1.0), 2e-5}};
}

}  // namespace

std::vector<Deviation> deviations_from_bempp(const v1::Result& result) {
  const auto& params = result.params();
  const std::string key =
      fmt::format("{} {} {}", params.at("level"), params.at("kind"), params.at("operator"));
  const Values& expected = bempp_values(key);
  std::vector<Deviation> deviations = params.at("kind") == "potential"
                                          ? field_deviation(result, expected)
                                          : matrix_deviations(result, expected);
  if (params.at("precision") == "fp64") {
    for (Deviation& deviation : deviations) {
      deviation.tolerance = 1e-11;
    }
  }
  return deviations;
}

}  // namespace benchd::test
