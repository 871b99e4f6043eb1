"""Writes filter.json: statsmodels' exact diffuse filter and smoother on the Nile series.

The series is the yearly flow at Aswan from 1871 to 1970. It is in the public domain, and
statsmodels credits its first analysis to Cobb (1978), Biometrika 65(2).
"""

import json
import pathlib

import numpy as np
import statsmodels.api as sm

flows = np.asarray(sm.datasets.nile.load().data["volume"], dtype=float)


def case(readings, kind, variances, first_known):
    """Filtered values start at the first reading after which no direction is unknown."""
    model = sm.tsa.UnobservedComponents(readings, kind, use_exact_diffuse=True)
    model.ssm.tolerance = 0  # Otherwise it freezes the variances once they nearly converge.
    result = model.smooth(variances)
    size = model.k_states

    def moments(means, covariances, first):
        return [[*means[:, t], *covariances[:, :, t].ravel()] for t in range(first, len(readings))]

    return {
        "readings": [None if np.isnan(y) else y for y in readings],
        "size": size,
        "variances": variances,
        "log_likelihood": result.llf_obs[first_known + 1 :].sum(),
        "filtered": moments(result.filtered_state, result.filtered_state_cov, first_known),
        "smoothed": moments(result.smoothed_state, result.smoothed_state_cov, 0),
    }


gaps = flows[:40].copy()
gaps[[0, 2, 20, 21, 22, 39]] = np.nan
cases = {
    "level": case(flows, "local level", [15099.0, 1469.1], 0),
    "trend with gaps": case(gaps, "local linear trend", [15099.0, 1469.1, 25.0], 3),
}
pathlib.Path(__file__).with_name("filter.json").write_text(json.dumps(cases) + "\n")
