from r2mkl.datasets.published.catalogue import catalogue


def test_a_copy_is_present_only_if_every_file_is_whole():
    entry = catalogue()["cifar10"]
    states = [entry.state]
    (batches := entry.folder / "cifar-10-batches-bin").mkdir(parents=True)
    (entry.folder / entry.file_name).touch()
    states.append(entry.state)
    for names, size in [("12345", 30_730_000), ("6", 3073), ("6", 30_730_000)]:
        for name in names:
            with (batches / f"data_batch_{name}.bin").open("wb") as file:
                file.truncate(size)
        states.append(entry.state)
    assert states == ["absent", "packed", "partial", "partial", "present"]


def test_a_set_is_not_present_through_another_of_its_collection():
    entries = catalogue()
    entries["musk"].folder.mkdir(parents=True)
    (entries["musk"].folder / "clean1.data.Z").write_text("packed")
    assert (entries["musk"].state, entries["sonar"].state) == ("present", "absent")
