// The answers of `plan serve`, and what else is said of serving engines.
#pragma once

#include <string>
#include <vector>

#include "calibrate/serving/calibration.hpp"
#include "io/serving/settings.hpp"
#include "meshplan/report/json.hpp"
#include "meshplan/report/report.hpp"
#include "serve/search/search.hpp"

namespace meshplan::serve {

struct ServingAnswer {
  ResolvedServing resolved;
  SearchResult result;
};

// A page also gets the charts.
Report serving_report(const ServingAnswer& answer, bool for_page);
Report comparison_report(const std::vector<ServingAnswer>& answers, bool for_page);
std::string serving_title(const ServingJob& job);

Json serving_json(const ServingAnswer& answer);
Json deployment_json(const ServingJob& job, const Deployment& deployment);
Json job_json(const ServingJob& job);

// One line of CSV for each deployment. Where there is none, the job's settings stand alone.
ReportTable deployment_data(const std::vector<std::pair<const ServingJob*, const Deployment*>>& rows);

Figure frontier_figure(const std::vector<std::pair<std::string, const ServingAnswer*>>& answers);

// "nothing fits: ...", or what the closest deployment misses.
std::string why_no_deployment(const ServingAnswer& answer);

Report engine_report(const Engine& engine);
Json engine_json(const Engine& engine);
Report calibration_report(const EngineCalibration& calibration, const std::string& out);
Json calibration_json(const EngineCalibration& calibration, const std::string& out);

}  // namespace meshplan::serve
