"""The exports of motion capture, however they were saved."""

import re
import sys
from dataclasses import replace

import ezc3d
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import funcreg
from funcreg import InputError
from funcreg.curves.preparation import prepare
from funcreg.curves.trajectories import as_recorded
from funcreg.io.reading import read
from funcreg.journal import Journal
from funcreg.options.curves import PreparationOptions
from funcreg.options.reading import ReadOptions
from tests.helpers import read_with
from tests.io import exports
from tests.io.exports import MARKERS, N_FRAMES, TIME, forces, positions, text_of, values_of, write

FORMATS = {
    "a.trc": exports.trc,
    "a.csv": exports.vicon,
    "a.tsv": exports.qualisys,
    "bare.tsv": lambda values: exports.qualisys(values, has_names=False, has_clock=False),
    "timed.tsv": lambda values: exports.qualisys(values, has_names=False),
    "a.txt": exports.visual3d_markers,
    "a.mot": exports.opensim,
    "a.sto": lambda values: exports.opensim_packed("Vec3", values.reshape(-1, 2, 3), ["heel", "toe"]),
}
OF_MARKERS = [name for name in FORMATS if name != "a.mot"]


def with_decimal_commas(table):
    return [[cell.replace(".", ",") if re.fullmatch(r"[-\d.]+", cell) else cell for cell in row] for row in table]


def as_a_spreadsheet_saves(table):
    width = max(map(len, table))
    return [[f'"{cell}"' if "," in cell else cell for cell in row + [""] * (width - len(row))] for row in table]


SAVINGS = {
    "plain": lambda table: text_of(table).encode(),
    "windows": lambda table: text_of(table).replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda table: text_of(table).replace("\n", "\r").encode(),
    "utf-16": lambda table: text_of(table).replace("\n", "\r\n").encode("utf-16"),
    "decimal commas": lambda table: text_of(with_decimal_commas(table)).encode(),
    "semicolons": lambda table: text_of(with_decimal_commas(table), ";").encode("cp1252"),
    "spreadsheet": lambda table: text_of(as_a_spreadsheet_saves(table), ",").encode(),
    "quoted commas": lambda table: text_of(as_a_spreadsheet_saves(with_decimal_commas(table)), ",").encode(),
    "trailing separators": lambda table: text_of([[*row, ""] for row in table]).encode(),
    "title and empty rows": lambda table: ("Second visit\n\n" + text_of(table).replace("\n", "\n\n")).encode(),
}


def read_aloud(data, **options):
    journal = Journal(quiet=True)
    return read(data, ReadOptions.of(options), journal), journal


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", FORMATS)
def test_one_file_is_one_curve_however_it_was_saved(tmp_path, name, saving):
    (tmp_path / name).write_bytes(SAVINGS[saving](FORMATS[name](positions())))
    dataset = read_with(tmp_path / name)
    assert len(dataset) == 1 and list(dataset.series) == MARKERS
    assert_allclose(values_of(dataset), positions())
    assert_allclose(dataset.series["toe_Z"].t, TIME)


@pytest.mark.parametrize("name", OF_MARKERS)
def test_a_lost_marker_is_a_gap_and_units_reach_the_labels(tmp_path, name):
    written = positions()
    written[5:8, 3:] = 0
    written[12, :3] = np.nan
    written[2, 0] = 0  # a single coordinate may be
    expected = written.copy()
    expected[5:8, 3:] = np.nan
    dataset = read_with(write(tmp_path / name, FORMATS[name](written)))
    assert_allclose(values_of(dataset), expected)
    curves = as_recorded(dataset)
    assert curves.axis_label == "time (s)"
    assert curves.channel_labels[0] == ("heel_X (m)" if name == "a.txt" else "heel_X (mm)")


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("change", [lambda row: row[:-1], lambda row: [*row, "1"], lambda row: [*row[:-1], "4O"]])
def test_a_damaged_row_is_refused(tmp_path, name, change):
    table = FORMATS[name](positions())
    if name == "a.sto":
        table[-3][-1] = ",".join(change(table[-3][-1].split(",")))
    else:
        table[-3] = change(table[-3])
    with pytest.raises(InputError, match=f"row {len(table) - 2}"):
        read_with(write(tmp_path / name, table))


def test_a_file_that_was_cut_short_is_warned_of(tmp_path):
    _, journal = read_aloud(write(tmp_path / "a.trc", exports.trc(positions())[:-4]))
    assert "20 rows of data, where its header says 24" in journal.warnings[0]


@pytest.mark.parametrize("name", ["a.tsv", "a.mot"])
def test_named_columns_may_be_moved_and_remarks_added(tmp_path, name):
    table = FORMATS[name](positions())
    for at in range(-N_FRAMES - 1, 0):
        table[at] = [*table[at][::-1], "checked"]
    dataset, journal = read_aloud(write(tmp_path / name, table))
    assert_allclose(values_of(dataset), positions()[:, ::-1])
    assert_allclose(dataset.series["toe_X"].t, TIME)
    assert "checked" in journal.warnings[0]


def test_rounded_times_follow_the_rate(tmp_path):
    table = exports.trc(positions())
    table[2][0] = "60"
    for frame, row in enumerate(table[6:]):
        row[1] = f"{frame / 60:.3f}"
    assert_allclose(read_with(write(tmp_path / "a.trc", table)).series["heel_X"].t, np.arange(N_FRAMES) / 60)


def test_sections_of_two_rates_need_a_choice(tmp_path):
    path = write(tmp_path / "a.csv", exports.vicon_with_plates(positions()), ",")
    with pytest.raises(InputError, match=r"'Devices' at 400 Hz \(Fz_1, Fz_2\); 'Trajectories' at 100 Hz.*--value"):
        read_with(path)
    plates = read_with(path, value="devices")
    assert_allclose(values_of(plates), forces())
    assert_allclose(plates.series["Fz_2"].t, np.arange(4 * N_FRAMES) / 400)
    assert list(read_with(path, value="toe").series) == MARKERS[3:]
    assert list(read_with(path, value=["toe z", "*_X"]).series) == ["toe_Z", "heel_X", "toe_X"]
    with pytest.raises(InputError, match="no channel, marker or section 'hel'. Did you mean 'heel'"):
        read_with(path, value="hel")


def test_new_curves_need_only_the_channels_of_their_fit(tmp_path):
    path = write(tmp_path / "a.csv", exports.vicon_with_plates(positions()), ",")
    dataset = read(path, replace(ReadOptions.of({}), expected_values=("toe_Z",)), Journal(quiet=True))
    assert_allclose(values_of(dataset), positions()[:, 5:])


def test_opensim_names_that_recur_and_speeds(tmp_path):
    names = ["time", "ground_force_vy", "ground_force_vy", "knee_angle_r"]
    table = [["Speeds"], ["inDegrees=yes"], ["endheader"], names, *exports.rows(TIME, positions()[:, :3])]
    labels = as_recorded(read_with(write(tmp_path / "a.mot", table))).channel_labels
    assert labels == ["ground_force_vy (N)", "ground_force_vy_2 (N)", "knee_angle_r"]


def test_markers_beside_forces_are_interpolated_and_keep_their_gaps(tmp_path):
    smooth = np.repeat(100 + 30 * np.sin(20 * TIME)[:, None], 6, axis=1)
    smooth[10] = np.nan
    dataset = read_with(write(tmp_path / "a.csv", exports.vicon_with_plates(smooth), ","), value=["Fz_2", "heel_Z"])
    assert_allclose(dataset.series["Fz_2"].values[0], forces()[:-3, 1])
    heel = dataset.series["heel_Z"]
    is_gap = np.isnan(heel.values[0])
    assert np.flatnonzero(is_gap).tolist() == [*range(37, 44)]
    assert_allclose(heel.values[0, ~is_gap], 100 + 30 * np.sin(20 * heel.t[~is_gap]), atol=0.01)


def test_subjects_are_taken_off_the_markers(tmp_path):
    for number, subject in enumerate(["Ann", "Ann", "Bo"]):
        write(tmp_path / f"walk{number}.csv", exports.vicon(positions(number), subject), ",")
    dataset = read_with(tmp_path)
    assert dataset.covariates["subject"].tolist() == ["Ann", "Ann", "Bo"]
    assert_allclose(values_of(dataset, 2), positions(2))


def test_a_marker_that_one_trial_lacks_is_a_gap_there(tmp_path):
    write(tmp_path / "a.trc", exports.trc(positions()))
    write(tmp_path / "b.trc", [row[:5] for row in exports.trc(positions(1))])
    dataset, journal = read_aloud(tmp_path)
    assert np.isnan(dataset.series["toe_X"].values).all(1).tolist() == [False, True]
    assert "b.trc" in journal.warnings[0]


def test_trials_in_other_units_are_refused(tmp_path):
    table = exports.trc(positions())
    write(tmp_path / "a.trc", table)
    table[2][-1] = "m"
    write(tmp_path / "b.trc", table)
    with pytest.raises(InputError, match=r"is mm in .*a\.trc, but m in"):
        read_with(tmp_path)


def test_qualisys_forces_and_bodies(tmp_path):
    head = exports.split("NO_OF_SAMPLES|96", "FREQUENCY|400", "FORCE_PLATE_NAME|Plate 1", "SAMPLE|TIME|Force_X|Force_Z")
    plate = read_with(write(tmp_path / "f.tsv", head + exports.rows(np.arange(96) + 1, np.arange(96) / 400, forces())))
    assert as_recorded(plate).channel_labels == ["Force_X (N)", "Force_Z (N)"]
    assert_allclose(values_of(plate), forces())
    head = exports.split("NO_OF_FRAMES|24", "FREQUENCY|100", "BODY_NAMES|bat", "bat X|Y|Z|Roll|Pitch|Yaw|Residual")
    body = read_with(write(tmp_path / "b.tsv", head + exports.rows(positions(), TIME)))
    assert as_recorded(body).channel_labels[2:4] == ["bat_Z (mm)", "bat_Roll (deg)"]
    assert_allclose(values_of(body), positions())


def test_visual3d_trials_and_cycles_of_unequal_length(tmp_path):
    knee = [positions(seed)[: 20 + seed, 0] for seed in range(3)]
    columns = [(file, "knee", "LINK_MODEL_BASED", "X", own) for file, own in zip(["a.c3d", "a.c3d", "b.c3d"], knee)]
    columns.append(("a.c3d", "speed", "METRIC", "X", np.array([1.2])))
    dataset = read_with(write(tmp_path / "all.txt", exports.visual3d(columns)))
    assert dataset.covariates[["trial", "cycle"]].to_numpy().tolist() == [["a", "1"], ["a", "2"], ["b", "1"]]
    for values, own in zip(dataset.series["knee_X"].values, knee):
        assert_allclose(values[~np.isnan(values)], own)


def test_visual3d_rows_of_two_rates_are_not_laid_side_by_side(tmp_path):
    columns = [("a.c3d", "knee", "TARGET", "X", positions()[:, 0]), ("a.c3d", "emg", "ANALOG", "0", forces()[:, 0])]
    path = write(tmp_path / "all.txt", exports.visual3d(columns))
    with pytest.raises(InputError, match="differ in rate"):
        read_with(path, value=["knee", "emg"])
    assert_allclose(values_of(read_with(path, value="emg")), forces()[:, :1])


def test_opensim_angles_a_locked_joint_and_a_repeated_last_row(tmp_path):
    body = exports.rows(TIME, positions()[:, :2], np.zeros(N_FRAMES))
    table = [
        *exports.opensim_head("inDegrees=yes"),
        ["time", "pelvis_tx", "knee_angle_r", "mtp_angle_r"],
        *body,
        body[-1],
    ]
    dataset, journal = read_aloud(write(tmp_path / "a.mot", table, "\t   "))
    assert as_recorded(dataset).channel_labels == ["pelvis_tx (m)", "knee_angle_r (deg)"]
    assert_allclose(values_of(dataset), positions()[:, :2])
    assert "Merged 1 repeated time stamp" in journal.warnings[0]


def test_the_columns_of_a_recording_may_be_its_curves(tmp_path):
    dataset = read_with(write(tmp_path / "a.mot", exports.opensim(positions())), layout="columns")
    assert_allclose(dataset.series["x"].values, positions().T)


def test_opensim_quaternions_are_rotations_one_at_a_time(tmp_path):
    for seed in range(3):
        turns = Rotation.from_rotvec(positions(seed).reshape(-1, 3) / 900).as_quat(scalar_first=True)
        write(tmp_path / f"{seed}.sto", exports.opensim_packed("Quaternion", turns.reshape(-1, 2, 4), ["arm", "hand"]))
    with pytest.raises(InputError, match="Choose among arm, hand with --value"):
        funcreg.fit_mean(tmp_path)
    curves, _ = prepare(read_with(tmp_path, value="hand"), PreparationOptions.of({}), Journal(quiet=True))
    assert curves.n_rotation_channels == 3


def c3d_file(path, values):
    stored = ezc3d.c3d()
    point, analog = stored["parameters"]["POINT"], stored["parameters"]["ANALOG"]
    point["RATE"]["value"] = [100]
    point["LABELS"]["value"] = ["Ann:heel", "Ann:toe", "Ann:KneeAngles", "*3"]
    point["UNITS"]["value"] = ["mm"]
    stored.add_parameter("POINT", "ANGLES", ["Ann:KneeAngles"])
    stored.add_parameter("POINT", "ANGLE_UNITS", ["deg"])
    analog["RATE"]["value"] = [400]
    analog["LABELS"]["value"] = ["Force.Fx1", "Force.Fz1"]
    analog["UNITS"]["value"] = ["N", "N"]
    stored["header"]["points"]["first_frame"] = 50
    points = np.hstack([values, np.nan_to_num(values)]).reshape(N_FRAMES, 4, 3).T
    stored["data"]["points"] = np.concatenate([points, np.ones((1, 4, N_FRAMES))])
    stored["data"]["analogs"] = forces().T[None]
    stored.write(str(path))
    return path


def test_c3d(tmp_path):
    written = positions()
    written[3, :3] = np.nan
    path = c3d_file(tmp_path / "a.c3d", written)
    with pytest.raises(InputError, match="'markers' at 100 Hz.*'model outputs' at 100 Hz.*'analog' at 400 Hz"):
        read_with(path)
    markers = read_with(path, value="markers")
    assert list(markers.series) == MARKERS
    assert_allclose(values_of(markers), written, rtol=1e-6)
    assert_allclose(markers.series["toe_X"].t, 0.5 + TIME)
    angles = read_with(path, value="KneeAngles").series["KneeAngles_X"]
    assert angles.unit == "deg" and angles.values[0, 3] == 0
    force = read_with(path, value="Fz1").series["Fz1"]
    assert force.unit == "N" and force.t[0] == 0.5
    assert_allclose(force.values[0], forces()[:, 1], rtol=1e-6)


@pytest.mark.parametrize("share", [0.01, 0.1, 0.2, 0.3])
def test_a_c3d_file_that_was_cut_short_is_refused(tmp_path, share):
    path = c3d_file(tmp_path / "a.c3d", positions())
    whole = path.read_bytes()
    path.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(InputError, match="a.c3d"):
        read_with(path, value="markers")


def test_lost_frames_of_a_c3d_file_are_warned_of(tmp_path):
    path = c3d_file(tmp_path / "a.c3d", positions())
    path.write_bytes(path.read_bytes()[:3072])
    assert "16 frames, where its header says 24" in read_aloud(path, value="markers")[1].warnings[0]


def test_c3d_names_its_extra(tmp_path, monkeypatch):
    path = c3d_file(tmp_path / "a.c3d", positions())
    monkeypatch.setitem(sys.modules, "ezc3d", None)
    with pytest.raises(InputError, match="pip install ezc3d"):
        read_with(path)
