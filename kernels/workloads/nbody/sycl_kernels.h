#pragma once

#include <sycl/sycl.hpp>

#include "kernels/workloads/nbody/quad.h"

// Neighbouring work-items hold neighbouring bodies and read the same source, so a CPU's compiler
// turns them into a vector's lanes.
namespace benchd::nbody::sycl_kernels {

inline constexpr unsigned group_size = 64;
inline constexpr unsigned bodies_per_item = 2;
// The bodies of a group in `tuned`. Positions are padded to a multiple of it.
inline constexpr unsigned tile_size = group_size * bodies_per_item;

template <typename Real>
struct Sources {
  const Quad<Real>* position;
  unsigned padded_count;
  Real softening_squared;
};

// A body's offset from itself is zero, so any finite `floor` above zero gives it no pull.
template <typename Real>
void add_pull(const Quad<Real>& source, const Quad<Real>& own, Real floor, Quad<Real>& sum) {
  const Real x = source.x - own.x;
  const Real y = source.y - own.y;
  const Real z = source.z - own.z;
  const Real inverse = sycl::rsqrt(floor + x * x + y * y + z * z);
  const Real strength = (source.w * inverse) * (inverse * inverse);
  sum.x += strength * x;
  sum.y += strength * y;
  sum.z += strength * z;
}

// A work-item a body, with the sources passing through local memory a tile at a time.
template <typename Real>
struct ClassicAccelerations {
  Sources<Real> sources;
  Quad<Real>* acceleration;
  sycl::local_accessor<Quad<Real>> tile;

  void operator()(sycl::nd_item<1> item) const {
    const unsigned i = item.get_global_id(0);
    const Quad<Real> own = sources.position[i];
    Quad<Real> sum{};
    for (unsigned first = 0; first < sources.padded_count; first += group_size) {
      tile[item.get_local_id(0)] = sources.position[first + item.get_local_id(0)];
      sycl::group_barrier(item.get_group());
      for (unsigned k = 0; k < group_size; ++k) {
        add_pull(tile[k], own, first + k == i ? Real{1} : sources.softening_squared, sum);
      }
      sycl::group_barrier(item.get_group());
    }
    acceleration[i] = sum;
  }
};

// Each source is read once, through the cache, for all of a work-item's bodies, and only the
// group's own tile is searched for them. The first dimension splits the sources into slices, so
// that few bodies still fill a large GPU.
template <typename Real>
struct TunedAccelerations {
  Sources<Real> sources;
  Quad<Real>* acceleration;

  void operator()(sycl::nd_item<2> item) const {
    const std::size_t tiles = sources.padded_count / tile_size;
    const std::size_t slice = item.get_group(0);
    const std::size_t slices = item.get_group_range(0);
    const std::size_t own_tile = item.get_group(1);
    const unsigned lane = item.get_local_id(1);

    Quad<Real> own[bodies_per_item];
    Quad<Real> sum[bodies_per_item]{};
#pragma unroll
    for (unsigned b = 0; b < bodies_per_item; ++b) {
      own[b] = sources.position[own_tile * tile_size + b * group_size + lane];
    }
    const auto meet = [&](std::size_t tile, bool is_own) {
      const Quad<Real>* others = sources.position + tile * tile_size;
#pragma unroll 2
      for (unsigned k = 0; k < tile_size; ++k) {
#pragma unroll
        for (unsigned b = 0; b < bodies_per_item; ++b) {
          const bool is_self = is_own && k == b * group_size + lane;
          add_pull(others[k], own[b], is_self ? Real{1} : sources.softening_squared, sum[b]);
        }
      }
    };
    for (std::size_t tile = tiles * slice / slices; tile < tiles * (slice + 1) / slices; ++tile) {
      if (tile == own_tile) {
        meet(tile, true);
      } else {
        meet(tile, false);
      }
    }
#pragma unroll
    for (unsigned b = 0; b < bodies_per_item; ++b) {
      acceleration[(slice * tiles + own_tile) * tile_size + b * group_size + lane] = sum[b];
    }
  }
};

// Not timed. Summing each tile apart keeps long fp32 sums accurate.
template <typename Real>
struct Potentials {
  Sources<Real> sources;
  Real* potential;

  void operator()(sycl::nd_item<1> item) const {
    const unsigned i = item.get_global_id(0);
    const Quad<Real> own = sources.position[i];
    Real total = 0;
    for (unsigned first = 0; first < sources.padded_count; first += tile_size) {
      Real sum = 0;
      for (unsigned j = first; j < first + tile_size; ++j) {
        const Quad<Real> source = sources.position[j];
        const Real x = source.x - own.x;
        const Real y = source.y - own.y;
        const Real z = source.z - own.z;
        const Real inverse = sycl::rsqrt(sources.softening_squared + x * x + y * y + z * z);
        sum += j == i ? Real{0} : source.w * inverse;
      }
      total -= sum;
    }
    potential[i] = total;
  }
};

template <typename Real>
struct Advance {
  Quad<Real>* position;
  Quad<Real>* velocity;
  Quad<Real>* acceleration;
  Quad<Real>* coming_position;
  const Quad<Real>* coming_acceleration;
  std::size_t count;
  std::size_t padded_count;
  std::size_t slices;
  Real kick;
  Real dt;

  void operator()(sycl::nd_item<1> item) const {
    const std::size_t i = item.get_global_id(0);
    if (i >= count) {
      return;
    }
    Quad<Real> a{};
    for (std::size_t slice = 0; slice < slices; ++slice) {
      const Quad<Real> part = coming_acceleration[slice * padded_count + i];
      a = {a.x + part.x, a.y + part.y, a.z + part.z, 0};
    }
    const Quad<Real> x = coming_position[i];
    const Quad<Real> old_v = velocity[i];
    const Quad<Real> old_a = acceleration[i];
    const Quad<Real> v{old_v.x + kick * (old_a.x + a.x), old_v.y + kick * (old_a.y + a.y),
                       old_v.z + kick * (old_a.z + a.z), 0};
    position[i] = x;
    velocity[i] = v;
    acceleration[i] = a;
    coming_position[i] = {x.x + dt * (v.x + dt / 2 * a.x), x.y + dt * (v.y + dt / 2 * a.y),
                          x.z + dt * (v.z + dt / 2 * a.z), x.w};
  }
};

}  // namespace benchd::nbody::sycl_kernels
