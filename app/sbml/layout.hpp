// The indentation and line breaks of a generated source.
#pragma once

#include <string>
#include <vector>

namespace manypaths::sbml {

using Lines = std::vector<std::string>;

void append(Lines& lines, const Lines& more);

// head { body }, and then `tail`.
Lines braced(const std::string& head, const Lines& body, const std::string& tail = "");

// Joins the lines, and breaks those that are too long at spaces outside their strings.
std::string laid_out(const Lines& lines);

}  // namespace manypaths::sbml
