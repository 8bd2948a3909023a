"""Presets, edge maps and seeds, and what notebooks get."""

import json
import pickle
from pathlib import Path

import dask.array as da
import geopandas
import higra
import numpy as np
import pytest
import rioxarray
import shapely
import vqseg
import xarray
from conftest import SAMPLES, cli, refusal, same_partition

LANDSAT = SAMPLES / "landsat.tif"


@pytest.mark.parametrize("preset", ["fields", "cover", "photo", "superpixels", "radar"])
def test_a_preset_is_the_options_that_the_summary_lists(preset, cat):
    summary = cli("segment", SAMPLES / "cat.png", "--preset", preset, "-n", 30, "-o", "preset.npy")
    cli("segment", SAMPLES / "cat.png", *summary["preset"]["options"].split(), "-n", 30, "-o", "typed.npy")
    labels = vqseg.segment(cat, 30, preset=preset)
    assert np.array_equal(np.load("preset.npy"), labels) and np.array_equal(np.load("typed.npy"), labels)
    lazy = vqseg.segment(da.from_array(cat, (100, 200, 3)), 30, preset=preset)
    assert np.array_equal(lazy.compute(), vqseg.segment(cat, 30, preset=preset, tiled=True))
    assert vqseg.segment(cat[..., 0] / 2.0, 30, preset=preset).max() == 30


def test_an_option_wins_over_a_preset(cat):
    plain = {"criterion": "variance", "lab": False, "texture": 0, "min_size": 0}
    assert np.array_equal(vqseg.segment(cat, 30, preset="photo", **plain), vqseg.segment(cat, 30))
    assert np.array_equal(vqseg.merge_tree(cat, preset="radar").cut(30), vqseg.segment(cat, 30, preset="radar"))
    summary = cli("segment", LANDSAT, "--preset", "superpixels", "--exact", "-n", 30)
    assert not summary["tiled"] and "--lab" not in summary["preset"]["options"]
    assert "mumford-shah, edges or weakest-edge" in refusal("segment", LANDSAT, "--edges", "auto", "-n", 3)
    assert "has 6" in refusal("segment", LANDSAT, "--criterion", "edges", "-n", 3)


def test_radar_finds_the_same_ground_in_any_unit_and_no_specks_in_shadow():
    truth = np.kron([[0, 1], [2, 3]], np.ones((60, 60), int))
    intensity = np.array([0.0002, 0.02, 0.1, 0.5])[truth] * np.random.default_rng(0).exponential(size=truth.shape)
    for values in intensity, 10 * np.log10(intensity), (100 * np.sqrt(intensity)).astype("u1"):
        scene = xarray.DataArray(values, dims=("y", "x"))
        labels = vqseg.segment(scene, 4, preset="radar", classes=4)
        assert (labels.values - 1 == truth).mean() > 0.96 and same_partition(labels["class"].values, labels.values)


def test_edges_is_average_linkage():
    rng = np.random.default_rng(0)
    strengths, fragments = rng.random((60, 80)), vqseg.segment(rng.random((60, 80)), 300)
    grid = higra.get_4_adjacency_graph(strengths.shape)
    regions = higra.make_region_adjacency_graph_from_labelisation(grid, fragments)
    means = higra.rag_accumulate_on_edges(
        regions, higra.Accumulators.mean, higra.weight_graph(grid, strengths, higra.WeightFunction.mean)
    )
    theirs, costs = higra.binary_partition_tree_average_linkage(regions, means, higra.attribute_edge_length(regions))
    tree = vqseg.merge_tree(strengths, criterion="edges", initial=fragments)
    assert np.allclose(tree.costs, costs[300:])
    for count in 2, 30, 200:
        cut = higra.HorizontalCutExplorer(theirs, costs).horizontal_cut_from_num_regions(count)
        assert same_partition(tree.cut(count), cut.labelisation_leaves(theirs))


@pytest.mark.parametrize("tiled", [False, True])
def test_affinities_give_the_cells_whichever_way_up_they_are(tiled):
    cells = np.kron(np.arange(18).reshape(2, 3, 3), np.ones((20, 24, 24), int))
    same = np.stack([cells == np.roll(cells, 1, axis) for axis in range(3)])
    affinities = (0.1 + 0.8 * same + np.random.default_rng(0).uniform(-0.1, 0.1, same.shape)).astype("f4")
    options = {"preset": "membranes", "max_cost": 0.5, "volume": True, "tiled": tiled}
    with pytest.warns(UserWarning, match="affinities"):
        found = vqseg.segment(affinities, channel_axis=0, **options)
    assert found.max() == 18 and (found - 1 == cells).mean() > 0.99
    assert np.array_equal(vqseg.segment(cells * 0, edges=1 - affinities, **options), found)


def test_a_saved_tree_knows_its_seeds_and_edges(cat):
    seeds = np.zeros(cat.shape[:2], int)
    seeds[50, 60], seeds[200, 300], seeds[120, 170] = 7, 9, 4
    options = {"criterion": "mumford-shah", "seeds": seeds, "edges": np.abs(np.gradient(cat[..., 0] * 1.0, axis=0))}
    tree = pickle.loads(pickle.dumps(vqseg.merge_tree(cat, **options)))
    assert sorted(tree.attributes()["seed"]) == [4, 7, 9]
    assert np.array_equal(tree.cut(refine=True), vqseg.segment(cat, refine=True, **options))
    lazy = vqseg.segment(da.from_array(cat, (100, 200, 3)), **options)
    assert np.array_equal(lazy.compute(), vqseg.segment(cat, tiled=True, **options))
    tree.save("tree.npz")
    with pytest.raises(ValueError, match="seeds, which refining needs"):
        vqseg.Tree.load("tree.npz", cat).cut(3, refine=True)
    with pytest.raises(ValueError, match="another setting of 'seeds'"):
        vqseg.Tree.load("tree.npz", cat, seeds=seeds[::-1])


def test_a_dataarray_or_a_path_gives_a_dataarray_on_its_grid():
    scene = rioxarray.open_rasterio(LANDSAT)
    farm = geopandas.GeoSeries([shapely.box(*scene.rio.bounds()).centroid.buffer(2000)], crs=scene.rio.crs).to_crs(4326)
    for options in {}, {"clip": farm}:
        images = [scene, scene.chunk(), LANDSAT]
        results = [vqseg.segment(image, 40, tiled=True, **options) for image in images]
        results.append(vqseg.merge_tree(LANDSAT, **options).cut(40))
        for labels in results:
            assert labels.dims == ("y", "x") and labels.rio.crs == scene.rio.crs and labels.rio.nodata == 0
            assert np.allclose(labels.x, results[0].x) and np.allclose(labels.y, results[0].y)
            assert labels.rio.transform().almost_equals(results[0].rio.transform(), 1e-4)
        assert np.array_equal(results[0], results[1]) and np.array_equal(results[0], results[2])
        assert (results[0].size < scene[0].size / 4) == bool(options)
    assert vqseg.segment(scene, [40, 4]).dims == ("y", "x", "level")


def test_python_has_the_commands_attributes():
    scene = rioxarray.open_rasterio(LANDSAT)
    infrared = scene.sel(band=5)
    infrared.rio.to_raster("infrared.tif")
    words = ["--measure", "ir=infrared.tif", "--index", "ndvi=4,3", "--smooth", 1, "--exclude", "infrared.tif=12,13"]
    cli("segment", LANDSAT, "-n", "auto", "--preset", "fields", "--classes", 3, *words, "-o", "out.gpkg")
    expected = geopandas.read_file("out.gpkg").drop(columns="parent")
    options = {"preset": "fields", "index": {"ndvi": (4, 3)}}
    of_arrays = options | {"measure": {"ir": infrared}, "exclude": (infrared, [12, 13])}
    of_files = options | {"measure": {"ir": "infrared.tif"}, "exclude": ("infrared.tif", [12, 13])}
    frames = [
        vqseg.polygons(image, "auto", smooth=1, classes=3, **each)
        for image, each in [(scene, of_arrays), (LANDSAT, of_files)]
    ]
    frames.append(vqseg.merge_tree(scene, **of_arrays).polygons("auto", smooth=1, classes=3))
    for frame in frames:
        assert list(frame.columns) == list(expected.columns) and frame.crs == expected.crs
        assert np.allclose(frame.drop(columns="geometry"), expected.drop(columns="geometry"))
    elsewhere = vqseg.polygons(scene, 20, measure={"ir": infrared.rio.reproject(4326)})
    assert np.allclose(elsewhere["ir_mean"], elsewhere["mean_5"], rtol=0.15, atol=3)


def test_a_tree_shows_its_page(cat):
    shown = vqseg.merge_tree(cat)._repr_html_()
    assert shown.startswith("<iframe") and "&lt;canvas" in shown and shown.count("<") == 2
    assert vqseg.merge_graph([0, 1], [[0, 1], [1, 0]])._repr_html_() is None


def test_an_ome_zarr_volume_is_read_lazily_with_its_scale():
    values = np.random.default_rng(0).integers(0, 9, (1, 1, 40, 70, 50), "u2")
    values[..., 20:, :] += 50
    da.from_array(values, (1, 1, 16, 32, 32)).to_zarr("cells.ome.zarr", component="0")
    scale = [{"type": "scale", "scale": [1, 1, 2, 0.5, 0.5]}]
    described = {
        "axes": [{"name": name} for name in "tczyx"],
        "datasets": [{"path": "0", "coordinateTransformations": scale}],
    }
    group = {"zarr_format": 3, "node_type": "group", "attributes": {"ome": {"multiscales": [described]}}}
    Path("cells.ome.zarr/zarr.json").write_text(json.dumps(group))
    labels = vqseg.segment("cells.ome.zarr", 2, criterion="mumford-shah")
    assert labels.dims == ("z", "y", "x") and labels.chunks and same_partition(labels.values, values > 20)
    table = vqseg.merge_tree("cells.ome.zarr").attributes(2)
    assert table["volume"][0] == 80 * 10 * 25 and table["surface"][0] == 2 * (80 * 10 + 80 * 25 + 10 * 25)
    assert table["sphericity"][0] == pytest.approx((36 * np.pi * 20_000**2) ** (1 / 3) / 6100)
