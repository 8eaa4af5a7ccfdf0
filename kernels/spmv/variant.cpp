#include "kernels/spmv/variant.h"

namespace benchd::spmv {

std::size_t Setup::length(Slot slot) const {
  switch (slot) {
    case Slot::x:
      return matrix.padded_columns();
    case Slot::v:
      return matrix.padded_rows();
    case Slot::b:
    case Slot::r:
    case Slot::p:
    case Slot::t:
      return task == Task::multiply ? 0 : matrix.padded_rows();
    case Slot::diagonal:
    case Slot::p_hat:
    case Slot::r_hat:
      return task == Task::solve_preconditioned ? matrix.padded_rows() : 0;
    case Slot::coefficients:
      return task == Task::multiply ? 0 : coefficient_count;
  }
  return 0;
}

void Engine::write(Slot slot, const Vector& values) {
  upload(slot, narrow(values, setup_.matrix.type, setup_.length(slot)));
}

Vector Engine::read(Slot slot, std::size_t length) {
  std::vector<std::byte> bytes(length * setup_.matrix.type.bytes());
  download(slot, bytes);
  return widen(bytes, setup_.matrix.type);
}

}  // namespace benchd::spmv
