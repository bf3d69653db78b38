#pragma once

// What the snippets in the docs take for granted. They are compiled, and not linked.
#include <fstream>
#include <lfm/json.hpp>
#include <print>
#include <random>
#ifdef WITH_MPI
#include <lfm/mpi.hpp>
#endif

extern Eigen::MatrixXd X, X_new, Y, A, S, unlabelled, returns, past, loadings, joint, probabilities,
    local_rows, block;
extern Eigen::VectorXd x, y, weights, noise_variances, mean, alpha, effects, local_y, fat, growth;
extern Eigen::VectorXi labels;
extern std::vector<lfm::Index> cells, classes, new_classes;
extern lfm::Index k;
extern std::mt19937_64 engine;
extern lfm::FactorModel<double> factors, earlier;
extern lfm::Model<lfm::Gaussian<double>> model;
extern lfm::Model<lfm::Bernoulli<double>> classifier;
extern lfm::LinearMap<double> map;
extern std::ifstream file;

void rewind(std::ifstream&);
bool read(std::ifstream&, Eigen::MatrixXd&);
Eigen::VectorXd minimum_variance(const lfm::FactorModel<double>&);
