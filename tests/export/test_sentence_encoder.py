from insightnet import InsightNet


def test_segmentnet_runs_on_the_encoder_that_optimum_exported(cli, tmp_path):
    cli("export-encoder", "--out", tmp_path / "encoder")
    net = InsightNet(engine="segmentnet", sentence_encoder=str(tmp_path / "encoder"))
    (event,) = net.analyze("The zipper broke.")
    assert [(i.l3, i.polarity) for i in event.insights] == [("zipper", "negative")]
