"""One trial, written as each laboratory program writes it."""

import numpy as np

N_FRAMES = 24
TIME = np.arange(N_FRAMES) / 100
MARKERS = ["heel_X", "heel_Y", "heel_Z", "toe_X", "toe_Y", "toe_Z"]


def positions(seed=0):
    """Frames x (heel, toe), with three decimals, which a decimal comma makes look like thousands."""
    noise = np.random.default_rng(seed).normal(size=(N_FRAMES, 6))
    return (100 * np.arange(1, 7) + 30 * np.sin(20 * TIME)[:, None] + noise).round(3)


def forces(seed=0):
    """Four samples a frame."""
    noise = np.random.default_rng(seed).normal(size=(4 * N_FRAMES, 2))
    return (np.sin(np.arange(4 * N_FRAMES) / 30)[:, None] * [40, 700] + noise).round(3)


def rows(*columns):
    return [["" if np.isnan(x) else f"{x:.10g}" for x in row] for row in np.column_stack(columns)]


def text_of(table, separator="\t"):
    return "".join(separator.join(row) + "\n" for row in table)


def split(*lines):
    return [line.split("|") for line in lines]


def trc(values):
    head = split(
        "PathFileType|4|(X/Y/Z)|walk.trc",
        "DataRate|CameraRate|NumFrames|NumMarkers|Units",
        f"100.0|100.0|{len(values)}|2|mm",
        "Frame#|Time|heel|||toe||",
        "||X1|Y1|Z1|X2|Y2|Z2",
        "",
    )
    return head + rows(np.arange(N_FRAMES) + 1, TIME, values)


def vicon(values, subject="Ann"):
    head = split(
        "Trajectories", "100", f"||{subject}:heel|||{subject}:toe||", "Frame|Sub Frame|X|Y|Z|X|Y|Z", "|" + "|mm" * 6
    )
    return head + rows(np.arange(N_FRAMES) + 1, np.zeros(N_FRAMES), values)


def vicon_with_plates(values):
    events = split("Events", "100", "Subject|Context|Name|Time (s)|Description", "Ann|Left|Foot Strike|0.1|Contact", "")
    head = split("Devices", "400", "||Plate #1 - Force|Plate #2 - Force", "Frame|Sub Frame|Fz|Fz", "||N|N")
    frame, sub_frame = np.divmod(np.arange(4 * N_FRAMES), 4)
    return events + head + rows(frame + 1, sub_frame, forces()) + [[""]] + vicon(values)


def qualisys(values, has_names=True, has_clock=True):
    head = split(
        f"NO_OF_FRAMES|{len(values)}",
        "NO_OF_MARKERS|2",
        "FREQUENCY|100",
        "DESCRIPTION|--",
        "DATA_INCLUDED|3D",
        "EVENT|strike|3|0.02",
        "MARKER_NAMES|heel|toe",
        "TRAJECTORY_TYPES|Measured|Measured",
    )
    names = [name.replace("_", " ") for name in MARKERS]
    if has_clock:
        names = ["Frame", "Time", *names]
        values = np.column_stack([np.arange(N_FRAMES) + 1, TIME, values])
    return head + ([names] if has_names else []) + rows(values)


def opensim_head(*settings):
    return split("Coordinates", "version=1", *settings, "", "Units are S.I. units (second, meters, ...)", "endheader")


def opensim(values):
    return [*opensim_head("inDegrees=yes"), ["time", *MARKERS], *rows(TIME, values)]


def opensim_packed(kind, cells, names):
    """`cells` is frames x names x parts."""
    body = [[f"{t:g}", *(",".join(f"{x:.10g}" for x in cell) for cell in row)] for t, row in zip(TIME, cells)]
    return [*split(f"DataType={kind}", "Units=mm", "endheader"), ["time", *names], *body]


def visual3d(columns):
    """From (file, signal, type, component, values) for each column."""
    *heads, values = zip(*columns)
    files, signals, kinds, components = heads
    length = max(map(len, values))
    padded = [np.pad(own, (0, length - len(own)), constant_values=np.nan) for own in values]
    head = [["", *files], ["", *signals], ["", *kinds], [""] + ["ORIGINAL"] * len(files), ["ITEM", *components]]
    return head + rows(np.arange(length) + 1, *padded)


def visual3d_markers(values):
    columns = [("C:\\gait\\walk.c3d", name[:-2], "TARGET", name[-1], own) for name, own in zip(MARKERS, values.T)]
    return visual3d([("C:\\gait\\walk.c3d", "TIME", "FRAME_NUMBERS", "X", TIME), *columns])


def write(path, table, separator="\t"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text_of(table, separator))
    return path


def values_of(dataset, row=0):
    return np.column_stack([series.values[row] for series in dataset.series.values()])
