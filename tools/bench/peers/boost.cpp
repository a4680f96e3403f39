#include "bench/peer.hpp"

#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/iota.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/reverse_copy.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/stable_partition.hpp>
#include <boost/compute/algorithm/stable_sort_by_key.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <map>

namespace {

namespace compute = boost::compute;

struct Vectors {
  compute::command_queue queue;
  compute::vector<cl_uint> in;
  compute::vector<cl_uint> out;
  compute::vector<cl_uint> values;
  std::ptrdiff_t count;

  Vectors(const compute::context& context, const wavecl::bench::PeerJob& job)
      : queue(context, compute::device(job.device)),
        in(job.input.begin(), job.input.end(), queue),
        out(in.size(), 0xDBDBDBDB, queue),
        values(in.size(), context),
        count(job.algorithm.starts_with("reduce") ? 1 : static_cast<std::ptrdiff_t>(in.size())) {
    if (job.algorithm == "reduce_float")
      queue.enqueue_write_buffer(in.get_buffer(), 0, 4 * in.size(), job.reals.data());
  }
};

}  // namespace

void wavecl_peer(const wavecl::bench::PeerJob* job, wavecl::bench::Contender* contender) {
  using compute::lambda::_1;
  using compute::lambda::_2;
  const std::map<std::string, void (*)(Vectors&)> calls{
      {"reduce", [](Vectors& v) { compute::reduce(v.in.begin(), v.in.end(), v.out.begin(), v.queue); }},
      {"reduce_float",
       [](Vectors& v) {
         const auto first = compute::make_buffer_iterator<float>(v.in.get_buffer());
         compute::reduce(first, first + static_cast<std::ptrdiff_t>(v.in.size()),
                         compute::make_buffer_iterator<float>(v.out.get_buffer()), v.queue);
       }},
      {"scan", [](Vectors& v) { compute::inclusive_scan(v.in.begin(), v.in.end(), v.out.begin(), v.queue); }},
      {"copy_if",
       [](Vectors& v) {
         v.count = compute::copy_if(v.in.begin(), v.in.end(), v.out.begin(), _1 % 2 == 0, v.queue) - v.out.begin();
       }},
      {"partition", [](Vectors& v) { compute::stable_partition(v.out.begin(), v.out.end(), _1 % 2 == 0, v.queue); }},
      {"sort", [](Vectors& v) { compute::sort(v.out.begin(), v.out.end(), v.queue); }},
      {"sort_by_key",
       [](Vectors& v) { compute::stable_sort_by_key(v.out.begin(), v.out.end(), v.values.begin(), v.queue); }},
      {"quicksort", [](Vectors& v) { compute::sort(v.out.begin(), v.out.end(), _1 < _2, v.queue); }},
      {"transform", [](Vectors& v) { compute::transform(v.in.begin(), v.in.end(), v.out.begin(), _1 + 2, v.queue); }},
      {"reverse", [](Vectors& v) { compute::reverse_copy(v.in.begin(), v.in.end(), v.out.begin(), v.queue); }}};
  const auto call = calls.find(job->algorithm);
  if (call == calls.end()) return;
  const auto v = std::make_shared<Vectors>(compute::context(job->context), *job);
  contender->name = "Boost.Compute";
  contender->run = [v, run = call->second] { run(*v); };
  contender->finish = [v] { v->queue.finish(); };
  if (job->algorithm == "partition" || job->algorithm.find("sort") != std::string::npos) {
    contender->reset = [v] {
      compute::copy(v->in.begin(), v->in.end(), v->out.begin(), v->queue);
      compute::iota(v->values.begin(), v->values.end(), 0, v->queue);
    };
  }
  contender->result = [v, pairs = job->algorithm == "sort_by_key"] {
    wavecl::bench::Words words(static_cast<std::size_t>(v->count));
    const auto first = (pairs ? v->values : v->out).begin();
    compute::copy(first, first + v->count, words.begin(), v->queue);
    return words;
  };
}
