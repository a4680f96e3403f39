#include <algorithm>
#include <bit>
#include <execution>
#include <map>
#include <numeric>

#include "bench/peer.hpp"

namespace {

using wavecl::bench::Words;
constexpr auto par = std::execution::par;

struct Arrays {
  Words in;
  Words out;
  std::vector<float> reals;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;
  std::ptrdiff_t count;
};

constexpr auto is_even = [](std::uint32_t x) { return x % 2 == 0; };

}  // namespace

void wavecl_peer(const wavecl::bench::PeerJob* job, wavecl::bench::Contender* contender) {
  const auto sort = [](Arrays& a) { std::sort(par, a.out.begin(), a.out.end()); };
  const std::map<std::string, void (*)(Arrays&)> calls{
      {"reduce", [](Arrays& a) { a.out[0] = std::reduce(par, a.in.begin(), a.in.end()); }},
      {"reduce_float",
       [](Arrays& a) { a.out[0] = std::bit_cast<std::uint32_t>(std::reduce(par, a.reals.begin(), a.reals.end())); }},
      {"scan", [](Arrays& a) { std::inclusive_scan(par, a.in.begin(), a.in.end(), a.out.begin()); }},
      {"copy_if",
       [](Arrays& a) {
         a.count = std::copy_if(par, a.in.begin(), a.in.end(), a.out.begin(), is_even) - a.out.begin();
       }},
      {"partition_unordered",
       [](Arrays& a) { std::partition_copy(par, a.in.begin(), a.in.end(), a.out.begin(), a.out.rbegin(), is_even); }},
      {"partition", [](Arrays& a) { std::stable_partition(par, a.out.begin(), a.out.end(), is_even); }},
      {"sort", sort},
      {"quicksort", sort},
      {"sort_by_key", [](Arrays& a) {
         std::stable_sort(par, a.pairs.begin(), a.pairs.end(), [](auto x, auto y) { return x.first < y.first; });
       }}};
  const std::string name = job->algorithm;
  if (!job->on_cpu || !calls.contains(name)) return;
  const std::size_t n = job->input.size();
  const auto a = std::make_shared<Arrays>(Arrays{
      job->input, Words(n, 0xDBDBDBDB), {}, {}, name.starts_with("reduce") ? 1 : static_cast<std::ptrdiff_t>(n)});
  for (std::size_t i = 0; name == "reduce_float" && i < n; ++i) a->reals.push_back(std::bit_cast<float>(a->in[i]));
  a->pairs.resize(name == "sort_by_key" ? n : 0);
  contender->name = "std::execution::par";
  contender->run = [a, run = calls.at(name)] { run(*a); };
  if (name == "partition" || name.find("sort") != std::string::npos) {
    contender->reset = [a] {
      a->out = a->in;
      for (std::uint32_t i = 0; i < a->pairs.size(); ++i) a->pairs[i] = {a->in[i], i};
    };
  }
  contender->result = [a] {
    for (std::size_t i = 0; i < a->pairs.size(); ++i) a->out[i] = a->pairs[i].second;
    return Words(a->out.begin(), a->out.begin() + a->count);
  };
}
