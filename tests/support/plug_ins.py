import tomllib

from flaplab.cards import ENTRY_POINT_GROUP


def install_plug_in(source, site, monkeypatch, **more_points):
    """Records a project's models in the folder `site` as pip would, for this test only."""
    project = tomllib.loads((source / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    points = project["entry-points"][ENTRY_POINT_GROUP] | more_points
    record = site / f"{project['name'].replace('-', '_')}-1.0.dist-info"
    record.mkdir()
    lines = [f"[{ENTRY_POINT_GROUP}]", *(f"{name} = {value}" for name, value in points.items())]
    (record / "entry_points.txt").write_text("\n".join(lines), encoding="utf-8")
    (record / "METADATA").write_text(f"Name: {project['name']}\nVersion: 1.0\n", encoding="utf-8")
    monkeypatch.syspath_prepend(site)
    monkeypatch.syspath_prepend(source.resolve())
