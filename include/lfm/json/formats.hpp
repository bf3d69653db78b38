#pragma once

#include <lfm/information/partition.hpp>
#include <lfm/json/values.hpp>
#include <lfm/model/class_model.hpp>
#include <lfm/representation/linear_map.hpp>

// The fields of each kind of document. Reading ends in the public constructor, which validates.
namespace lfm::detail {

template <class T>
struct Format;

/// JSON has no infinity, so a side without a limit is null.
template <class Scalar>
Json write_limits(const Vector<Scalar>& limits) {
  Json list = Json::array();
  for (const Scalar limit : limits) {
    list.push_back(std::isinf(limit) ? Json() : encode(limit));
  }
  return list;
}

template <class Scalar>
struct Format<FactorModel<Scalar>> {
  static constexpr std::string_view kind = "factor_model";

  static Json write(const FactorModel<Scalar>& factors) {
    Json out{{"loadings", encode(factors.loadings())},
             {"noise_variances", encode_list(factors.noise_variances())},
             {"mean", encode_list(factors.mean())},
             {"ignored", factors.ignored()}};
    if (std::isfinite(factors.training_rows())) {
      out["training_rows"] = factors.training_rows();
    }
    if (const TrainingRange<Scalar>& range = factors.training_range(); range.minimum.size() > 0) {
      out["training_range"] = {{"minimum", write_limits(range.minimum)},
                               {"maximum", write_limits(range.maximum)}};
    }
    for (const Duplicate copy : factors.duplicates()) {
      out["duplicates"].push_back(
          {{"column", copy.column}, {"original", copy.original}, {"ratio", copy.ratio}});
    }
    return out;
  }

  static FactorModel<Scalar> read(const Field& in) {
    std::vector<Duplicate> duplicates;
    if (in.has("duplicates")) {
      for (const Field& copy : in["duplicates"].items()) {
        duplicates.push_back({copy["column"].number<Index>(), copy["original"].number<Index>(),
                              copy["ratio"].number<double>()});
      }
    }
    Matrix<Scalar> loadings = in["loadings"].matrix<Scalar>();
    const Index k = loadings.rows();
    FactorModel<Scalar> factors(std::move(loadings), in["noise_variances"].vector<Scalar>(k),
                                in["mean"].vector<Scalar>(k), in["ignored"].numbers<Index>(),
                                std::move(duplicates));
    // In a document older than a key, any such key at the top level is the user's own.
    const auto has_library_key = [&](const char* key, Index version) {
      return in.has(key) && !(in.has("version") && in["version"].number<Index>() < version);
    };
    if (has_library_key("training_rows", 2)) {
      factors = factors.with_training_rows(in["training_rows"].number<double>());
    }
    if (has_library_key("training_range", 3)) {
      factors = factors.with_training_range(
          {in["training_range"]["minimum"].vector<Scalar>(k, -infinity<Scalar>),
           in["training_range"]["maximum"].vector<Scalar>(k, infinity<Scalar>)});
    }
    return factors;
  }
};

template <class Scalar>
struct Format<Gaussian<Scalar>> {
  static constexpr std::string_view name = "gaussian";
  static Json write(const Gaussian<Scalar>& family) {
    return {{"noise_variance", encode(family.noise_variance())}};
  }
  static Gaussian<Scalar> read(const Field& in) {
    return Gaussian<Scalar>(in["noise_variance"].number<Scalar>());
  }
};

template <class Scalar>
struct Format<Bernoulli<Scalar>> {
  static constexpr std::string_view name = "bernoulli";
  static Json write(const Bernoulli<Scalar>& /*family*/) { return Json::object(); }
  static Bernoulli<Scalar> read(const Field& /*in*/) { return {}; }
};

template <class Scalar>
struct Format<Poisson<Scalar>> {
  static constexpr std::string_view name = "poisson";
  static Json write(const Poisson<Scalar>& family) {
    return family.extra_zeros() == 0 ? Json::object()
                                     : Json{{"extra_zeros", encode(family.extra_zeros())}};
  }
  static Poisson<Scalar> read(const Field& in) {
    return Poisson<Scalar>(in.has("extra_zeros") ? in["extra_zeros"].number<Scalar>() : 0);
  }
};

template <class Scalar>
Json write_estimation_error(const EstimationError<Scalar>& error) {
  Json out{{"covariance", encode(error.covariance)},
           {"regressors", error.regressors},
           {"per_distance", encode(error.per_distance)}};
  if (std::isfinite(error.degrees_of_freedom)) {
    out["degrees_of_freedom"] = error.degrees_of_freedom;
  }
  if (error.regressor_variances.size() > 0) {
    out["regressor_variances"] = encode_list(error.regressor_variances);
  }
  return out;
}

template <class Scalar>
EstimationError<Scalar> read_estimation_error(const Field& in) {
  return {
      in["covariance"].matrix<Scalar>(), in["regressors"].numbers<Index>(),
      in["per_distance"].number<Scalar>(),
      in.has("degrees_of_freedom") ? in["degrees_of_freedom"].number<double>() : infinity<double>,
      in.has("regressor_variances") ? in["regressor_variances"].vector<Scalar>()
                                    : Vector<Scalar>()};
}

template <class Scalar>
struct Format<Linear<Scalar>> {
  static constexpr std::string_view name = "linear";

  static Json write(const Linear<Scalar>& linear) {
    return {{"alpha", encode_list(linear.alpha())}, {"intercept", encode(linear.intercept())}};
  }

  static Linear<Scalar> read(const Field& in) {
    return Linear<Scalar>(in["alpha"].vector<Scalar>(), in["intercept"].number<Scalar>());
  }
};

template <class Scalar>
struct Format<Network<Scalar>> {
  static constexpr std::string_view name = "network";

  static Json write(const Network<Scalar>& network) {
    Json layers = Json::array();
    for (const Layer<Scalar>& layer : network.layers()) {
      layers.push_back({{"weights", encode(layer.weights)}, {"biases", encode_list(layer.biases)}});
    }
    return {{"activation", network.activation() == Activation::relu ? "relu" : "tanh"},
            {"layers", std::move(layers)}};
  }

  static Network<Scalar> read(const Field& in) {
    std::vector<Layer<Scalar>> layers;
    for (const Field& layer : in["layers"].items()) {
      layers.push_back({layer["weights"].matrix<Scalar>(), layer["biases"].vector<Scalar>()});
    }
    const std::string activation = in["activation"].text();
    if (activation != "relu" && activation != "tanh") {
      in["activation"].reject("must be relu or tanh");
    }
    return {std::move(layers), activation == "relu" ? Activation::relu : Activation::tanh};
  }
};

template <class F, class Natural>
  requires requires { Format<F>::name, Format<Natural>::name; }
struct Format<Model<F, Natural>> {
  using Scalar = typename F::Scalar;
  static constexpr std::string_view kind = "model";

  static Json write(const Model<F, Natural>& model) {
    Json out{{"factors", Format<FactorModel<Scalar>>::write(model.factors())},
             {"family", write_named(model.family())},
             {"natural_parameter", write_named(model.natural_parameter())},
             {"natural_noise_variance", encode(model.natural_noise_variance())},
             {"integration",
              {{"tolerance", model.integration().tolerance},
               {"max_points", model.integration().max_points}}}};
    if (model.has_direct_effects()) {
      out["direct_effects"] = encode_list(model.direct_effects());
    }
    if (const auto& error = model.estimation_error();
        !error.is_zero() || std::isfinite(error.degrees_of_freedom)) {
      out["estimation_error"] = write_estimation_error(error);
    }
    return out;
  }

  static Model<F, Natural> read(const Field& in) {
    Model<F, Natural> model{Format<FactorModel<Scalar>>::read(in["factors"]),
                            read_named<F>(in["family"]),
                            read_named<Natural>(in["natural_parameter"]),
                            in["natural_noise_variance"].number<Scalar>(),
                            {in["integration"]["tolerance"].number<double>(),
                             in["integration"]["max_points"].number<Index>()}};
    if (in["version"].number<Index>() == 1) {
      return model;  // Any such keys in it are the user's own.
    }
    if (in.has("direct_effects")) {
      model = model.with_direct_effects(in["direct_effects"].vector<Scalar>());
    }
    return in.has("estimation_error")
               ? model.with_estimation_error(read_estimation_error<Scalar>(in["estimation_error"]))
               : model;
  }

 private:
  template <class T>
  static Json write_named(const T& part) {
    Json out = Format<T>::write(part);
    out["name"] = Format<T>::name;
    return out;
  }

  template <class T>
  static T read_named(const Field& in) {
    in["name"].require(Format<T>::name);
    return Format<T>::read(in);
  }
};

template <class Scalar>
struct Format<Model<Categorical<Scalar>>> {
  static constexpr std::string_view kind = "model";

  static Json write(const Model<Categorical<Scalar>>& model) {
    return {{"factors", Format<FactorModel<Scalar>>::write(model.factors())},
            {"family", {{"name", "categorical"}}},
            {"alpha", encode(model.alpha())},
            {"intercepts", encode_list(model.intercepts())},
            {"direct_effects", encode(model.direct_effects())},
            {"label_noise", encode(model.label_noise())},
            {"estimation_error", write_estimation_error(model.estimation_error())}};
  }

  static Model<Categorical<Scalar>> read(const Field& in) {
    in["family"]["name"].require("categorical");
    return Model(Format<FactorModel<Scalar>>::read(in["factors"]), Categorical<Scalar>(),
                 in["alpha"].matrix<Scalar>(), in["intercepts"].vector<Scalar>())
        .with_direct_effects(in["direct_effects"].matrix<Scalar>())
        .with_label_noise(in["label_noise"].number<Scalar>())
        .with_estimation_error(read_estimation_error<Scalar>(in["estimation_error"]));
  }
};

template <class Scalar>
struct Format<LinearMap<Scalar>> {
  using Sparse = typename LinearMap<Scalar>::SparseMatrix;
  static constexpr std::string_view kind = "linear_map";

  static Json write(const LinearMap<Scalar>& map) {
    Json out{{"centre", encode_list(map.centre())}, {"offset", encode_list(map.offset())}};
    if (map.sparse_matrix() == nullptr) {
      out["matrix"] = encode(map.matrix());
      return out;
    }
    Json& entries = out["entries"] = {
        {"rows", Json::array()}, {"cols", Json::array()}, {"values", Json::array()}};
    for (Index j = 0; j < map.cols(); ++j) {
      for (typename Sparse::InnerIterator entry(*map.sparse_matrix(), j); entry; ++entry) {
        entries["rows"].push_back(entry.row());
        entries["cols"].push_back(j);
        entries["values"].push_back(encode(entry.value()));
      }
    }
    return out;
  }

  static LinearMap<Scalar> read(const Field& in) {
    if (!in.has("entries")) {
      const Matrix<Scalar> matrix = in["matrix"].matrix<Scalar>();
      Vector<Scalar> centre = in["centre"].vector<Scalar>(matrix.cols());
      return LinearMap<Scalar>(matrix, std::move(centre),
                               in["offset"].vector<Scalar>(matrix.rows()));
    }
    const Vector<Scalar> centre = in["centre"].vector<Scalar>();
    const Vector<Scalar> offset = in["offset"].vector<Scalar>();
    const Field entries = in["entries"];
    const std::vector<Index> rows = entries["rows"].numbers<Index>();
    const std::vector<Index> cols = entries["cols"].numbers<Index>();
    const Vector<Scalar> values = entries["values"].vector<Scalar>(count(rows));
    if (cols.size() != rows.size()) {
      entries.reject("has ", rows.size(), " rows but ", cols.size(), " cols");
    }
    std::vector<Eigen::Triplet<Scalar, Index>> triplets;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] >= offset.size() || cols[i] >= centre.size()) {
        entries.reject("holds (", rows[i], ", ", cols[i], ") but the map is ", offset.size(), " x ",
                       centre.size());
      }
      triplets.emplace_back(rows[i], cols[i], values(count(triplets)));
    }
    Sparse matrix(offset.size(), centre.size());
    matrix.setFromTriplets(triplets.begin(), triplets.end());
    return LinearMap<Scalar>(matrix, centre, offset);
  }
};

template <class Scalar>
struct Format<Partition<Scalar>> {
  static constexpr std::string_view kind = "partition";

  static Json write(const Partition<Scalar>& partition) {
    Json nodes = Json::array();
    for (const auto& node : partition.nodes()) {
      Json out{{"axis", node.axis}, {"cuts", encode_list(node.cuts)}};
      for (const auto& bin : node.bins) {
        out["offsets"].push_back(bin.offset);
        out["next"].push_back(bin.next);
      }
      nodes.push_back(std::move(out));
    }
    return {{"dimension", partition.dimension()}, {"nodes", std::move(nodes)}};
  }

  static Partition<Scalar> read(const Field& in) {
    std::vector<typename Partition<Scalar>::Node> nodes;
    for (const Field& node : in["nodes"].items()) {
      nodes.push_back({node["axis"].number<Index>(), node["cuts"].numbers<Scalar>(), {}});
      const std::vector<Index> offsets = node["offsets"].numbers<Index>();
      const std::vector<Index> next = node["next"].numbers<Index>();
      if (offsets.size() != next.size()) {
        node.reject("has ", offsets.size(), " offsets but ", next.size(), " next nodes");
      }
      for (std::size_t i = 0; i < next.size(); ++i) {
        nodes.back().bins.push_back({offsets[i], next[i]});
      }
    }
    return {in["dimension"].number<Index>(), std::move(nodes)};
  }
};

}  // namespace lfm::detail
