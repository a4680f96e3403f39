#pragma once

// Text, numbers, files and settings.

#include "support/files.hpp"
#include "support/math.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"

namespace wavecl::tooling {

using detail::adapt_setting, detail::avoid_setting, detail::cache_dir_setting, detail::default_cache_dir,
    detail::device_setting, detail::emulate_setting, detail::Setting, detail::tune_setting, detail::tunings_setting,
    detail::contains, detail::decode_text, detail::digest, detail::first_word, detail::grouped, detail::is_identifier,
    detail::lower, detail::parse_number, detail::split, detail::trim, detail::divide_up, detail::round_up,
    detail::saturating_product, detail::saturating_sum, detail::volume, detail::make_private_folder,
    detail::max_source_bytes, detail::read_file, detail::replace_file;

}  // namespace wavecl::tooling
