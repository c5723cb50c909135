#pragma once

#include <nlohmann/json.hpp>

#include "study/batches.hpp"

// How each stored type maps to CBOR. These field names are the checkpoint format: to change one,
// raise the format, and convert the old documents as they are read.

namespace antiphase {

template <class T, class = void>
struct StoredAs : nlohmann::adl_serializer<T> {};

using Document = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t,
                                      std::uint64_t, double, std::allocator, StoredAs>;

/// The bytes of a checkpoint's file: its format, a checksum, and the contents.
std::string sealed(const Document& contents);
std::string sealed_cbor(std::vector<std::uint8_t> body);
/// Gives `take` the contents. Refuses, with the remedy, a file that is damaged or that it cannot
/// convert.
void read_sealed(const std::string& name, std::string_view bytes, const char* remedy,
                 const std::function<void(const Document&)>& take);

template <class T>
struct StoredAs<std::optional<T>> {
  static void to_json(Document& to, const std::optional<T>& value) {
    to = value ? Document(*value) : Document();
  }
  static void from_json(const Document& from, std::optional<T>& value) {
    value = from.is_null() ? std::nullopt : std::optional(from.get<T>());
  }
};

// A run of numbers is one string of bytes: little-endian float64.
template <>
struct StoredAs<std::vector<double>> {
  static void to_json(Document& to, const std::vector<double>& values) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(values.data());
    to = Document::binary({bytes, bytes + values.size() * sizeof(double)});
  }
  static void from_json(const Document& from, std::vector<double>& values) {
    values.resize(from.get_binary().size() / sizeof(double));
    std::copy_n(from.get_binary().begin(), values.size() * sizeof(double),
                reinterpret_cast<std::uint8_t*>(values.data()));
  }
};

template <>
struct StoredAs<Snapshot> {
  static void to_json(Document& to, const Snapshot& snapshot);
  static void from_json(const Document& from, Snapshot& snapshot);
};

NLOHMANN_JSON_SERIALIZE_ENUM(Engine, {{Engine::kKernel, "kernel"},
                                      {Engine::kCompiled, "compiled"},
                                      {Engine::kAutograd, "autograd"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Array, shape, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Signal, frames, channels, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FirMatrix, outputs, inputs, taps, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Membership, centre, width, slope)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FuzzyInput, name, memberships, initial)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FuzzySystem, shape, inputs, outputs, consequents, stands_alone)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Energies, samples, disturbance, error, clean, interference,
                                   residual)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeterLayout, frames, mics, point, segment, scored_from,
                                   last_from)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Meter, frames, whole, scored, last, effort, curve, segments)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DivergenceWatch, loudest_frame, loudest_mean, disturbance, error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Track, meter, watch, diverged)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Progress, epoch, position, seconds, tracks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sketch, width, frames, envelope, disturbance, error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, trial, step)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Batch, cases, runs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Score, trial, frames, diverged, whole, scored, last, effort)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EngineComparison, difference, kernel_seconds, autograd_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, layout, scores, curve, segments, db_sums, db_squares,
                                   seconds, engines)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Detail, sketch, weights, fuzzy_systems, parameters,
                                                estimate, echo_timing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BatchResult, outcomes, detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SimulationState, progress, snapshot)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BatchState, main, shadow, largest_difference, largest_error,
                                   sketch)

inline void StoredAs<Snapshot>::to_json(Document& to, const Snapshot& snapshot) {
  to = {{"learnt", snapshot.learnt},
        {"history", snapshot.history},
        {"optimizer", Document::binary({snapshot.optimizer.begin(), snapshot.optimizer.end()})}};
}

inline void StoredAs<Snapshot>::from_json(const Document& from, Snapshot& snapshot) {
  from.at("learnt").get_to(snapshot.learnt);
  from.at("history").get_to(snapshot.history);
  const auto& archive = from.at("optimizer").get_binary();
  snapshot.optimizer.assign(archive.begin(), archive.end());
}

}  // namespace antiphase
