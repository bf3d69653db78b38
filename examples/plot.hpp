#pragma once

#include <Eigen/Core>
#include <fstream>
#include <string>
#include <vector>

/// Writes NAME.gp, from which gnuplot draws NAME.png. Its `commands` find the tables as $t0, $t1,
/// ...
inline bool write_plot(const std::string& name, const std::vector<Eigen::MatrixXd>& tables,
                       std::string_view commands) {
  std::ofstream script(name + ".gp");
  for (int number = 0; const Eigen::MatrixXd& table : tables) {
    script << "$t" << number++ << " << END\n" << table << "\nEND\n";
  }
  script
      << "set terminal pngcairo size 960,360 font ',11' noenhanced\nset output '" << name
      << ".png'\nset grid; set key off\nset linetype 1 lc '#0072b2'; set linetype 2 lc '#d55e00'\n"
      << commands << '\n';
  return static_cast<bool>(script.flush());
}
