"""Nine streams of features for the Ames house prices, written for this case study.

Each stream takes its own angle, and they overlap as independent contributors would.
"""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import (
    KBinsDiscretizer,
    OneHotEncoder,
    PowerTransformer,
    SplineTransformer,
    StandardScaler,
    TargetEncoder,
)

from crowdlearn.features import ByGroup, Feature, GroupStatistic, OutOfFold, When

FILL = SimpleImputer(strategy="median")
GRADES = {"Po": 1, "Fa": 2, "TA": 3, "Gd": 4, "Ex": 5}
FINISHES = {"Unf": 1, "LwQ": 2, "Rec": 3, "BLQ": 4, "ALQ": 5, "GLQ": 6}
FLOORS = ["TotalBsmtSF", "1stFlrSF", "2ndFlrSF"]
BATHS = ["FullBath", "HalfBath", "BsmtFullBath", "BsmtHalfBath"]
PORCHES = ["OpenPorchSF", "EnclosedPorch", "3SsnPorch", "ScreenPorch"]
QUALITIES = ["ExterQual", "KitchenQual", "BsmtQual", "HeatingQC", "GarageQual"]


def formula(name, columns, *steps):
    return Feature(columns, [*steps, FILL], name=name)


def plain(*columns):
    return [formula(column, column) for column in columns]


def logs(*columns):
    return [formula(f"log {column}", column, np.log1p) for column in columns]


def has(*columns):
    return [Feature(column, lambda size: size > 0, name=f"has {column}") for column in columns]


def among(column, *values):
    return Feature(column, lambda cells: cells.isin(values), name=f"{column} is {values[0]}")


def one_hot(*columns):
    encoder = OneHotEncoder(handle_unknown="ignore", min_frequency=10)
    return [Feature(column, encoder, name=f"one-hot {column}") for column in columns]


def by_price(*columns):
    return [Feature(column, TargetEncoder(), name=f"price by {column}") for column in columns]


def ranked(*columns, scale=GRADES):
    def rank(cells):
        return cells.map(scale).fillna(0)

    return [Feature(column, rank, name=f"rank of {column}") for column in columns]


def total(name, columns, *steps):
    return formula(name, columns, lambda df: df.sum(axis=1), *steps)


def ratio(top, bottom):
    return formula(
        f"{top} per {bottom}", [top, bottom], lambda df: df[top] / df[bottom].where(df[bottom] > 0)
    )


def times(first, second):
    return formula(f"{first} times {second}", [first, second], lambda df: df[first] * df[second])


def years(start, end):
    return formula(f"{start} to {end}", [start, end], lambda df: (df[end] - df[start]).clip(0))


def graded_area(grade, area):
    name = f"{area} weighted by {grade}"
    return formula(name, [grade, area], lambda df: df[grade].map(GRADES).fillna(0) * df[area])


def the_obvious():
    return [
        *plain("OverallQual", "GrLivArea", "GarageCars", "TotalBsmtSF", "FullBath", "YearBuilt"),
        *plain("YearRemodAdd", "TotRmsAbvGrd", "Fireplaces", "LotArea", "OverallCond"),
        *plain("1stFlrSF", "GarageArea", "MasVnrArea"),
        *one_hot("Neighborhood", "MSZoning", "HouseStyle", "SaleCondition"),
        among("CentralAir", "Y"),
    ]


def skew():
    return [
        *logs("GrLivArea", "LotArea", "1stFlrSF", "TotalBsmtSF", "LotFrontage", "MasVnrArea"),
        *logs("OpenPorchSF", "WoodDeckSF", "BsmtFinSF1", "BsmtUnfSF", "MiscVal", "2ndFlrSF"),
        total("log of all floors", FLOORS, np.log1p),
        formula("lot made normal", "LotArea", FILL, PowerTransformer()),
        formula("root of the garage", "GarageArea", np.sqrt),
        formula("living area capped", "GrLivArea", lambda area: area.clip(upper=3500)),
        *plain("OverallQual", "OverallCond", "YearBuilt"),
    ]


def grades():
    functions = {"Sal": 1, "Sev": 2, "Maj2": 3, "Maj1": 4, "Mod": 5, "Min2": 6, "Min1": 7, "Typ": 8}
    return [
        *ranked(*QUALITIES, "ExterCond", "BsmtCond", "FireplaceQu", "GarageCond", "PoolQC"),
        *ranked("BsmtFinType1", "BsmtFinType2", scale=FINISHES),
        *ranked("BsmtExposure", scale={"No": 1, "Mn": 2, "Av": 3, "Gd": 4}),
        *ranked("GarageFinish", scale={"Unf": 1, "RFn": 2, "Fin": 3}),
        *ranked("PavedDrive", scale={"P": 1, "Y": 2}),
        *ranked("Functional", scale=functions),
        formula(
            "sum of grades", QUALITIES, lambda df: df.map(GRADES.get).astype(float).sum(axis=1)
        ),
        times("OverallQual", "OverallCond"),
        *plain("OverallQual"),
    ]


def space():
    return [
        total("all floors", FLOORS),
        total("finished area", ["GrLivArea", "BsmtFinSF1", "BsmtFinSF2"]),
        total("porches", PORCHES),
        total("outdoors", [*PORCHES, "WoodDeckSF", "PoolArea"]),
        formula("bathrooms", BATHS, lambda df: df @ [1, 0.5, 1, 0.5]),
        ratio("GrLivArea", "TotRmsAbvGrd"),
        ratio("GrLivArea", "LotArea"),
        ratio("BsmtFinSF1", "TotalBsmtSF"),
        ratio("2ndFlrSF", "GrLivArea"),
        ratio("FullBath", "BedroomAbvGr"),
        ratio("GarageArea", "GarageCars"),
        *has("PoolArea", "2ndFlrSF", "GarageArea", "TotalBsmtSF", "Fireplaces"),
        *plain("GrLivArea", "BedroomAbvGr", "KitchenAbvGr"),
    ]


def age():
    return [
        years("YearBuilt", "YrSold"),
        years("YearRemodAdd", "YrSold"),
        years("YearBuilt", "YearRemodAdd"),
        years("GarageYrBlt", "YrSold"),
        formula(
            "log age", ["YearBuilt", "YrSold"], lambda df: np.log(2 + df.YrSold - df.YearBuilt)
        ),
        formula("remodelled", ["YearBuilt", "YearRemodAdd"], lambda df: df.nunique(axis=1) - 1),
        formula("sold new", ["YearBuilt", "YrSold"], lambda df: df.YrSold == df.YearBuilt),
        formula("before the war", "YearBuilt", lambda year: year < 1940),
        formula("era", "YearBuilt", FILL, KBinsDiscretizer(6, strategy="uniform")),
        formula("month of sale", ["YrSold", "MoSold"], lambda df: 12 * df.YrSold + df.MoSold),
        formula("season", "MoSold", lambda month: np.cos(month * np.pi / 6)),
        *one_hot("MoSold", "YrSold", "SaleType"),
        among("SaleCondition", "Abnorml", "Family"),
        among("SaleCondition", "Partial"),
        *plain("YearBuilt", "OverallCond"),
    ]


def location():
    def against_neighbours(column):
        step = GroupStatistic("Neighborhood", "median", relative=True)
        return formula(f"{column} against the neighbours", column, step)

    return [
        *by_price("Neighborhood", "MSZoning", "Condition1"),
        formula("frontage, filled locally", "LotFrontage", ByGroup("Neighborhood", FILL)),
        formula("local quality", "OverallQual", GroupStatistic("Neighborhood")),
        formula("local size", "GrLivArea", GroupStatistic("Neighborhood")),
        formula("local sales", "LotArea", GroupStatistic("Neighborhood", "size")),
        *map(against_neighbours, ["GrLivArea", "OverallQual", "YearBuilt"]),
        among("Condition1", "Artery", "Feedr", "RRAe", "RRAn"),
        among("Condition1", "PosN", "PosA"),
        among("LotConfig", "CulDSac"),
        among("LotShape", "Reg"),
        among("MSZoning", "C (all)"),
        *one_hot("LandContour", "LandSlope", "Alley"),
        *logs("LotArea"),
    ]


def categories():
    return [
        *one_hot("Neighborhood", "MSSubClass", "BldgType", "Foundation", "Exterior1st"),
        *one_hot("Exterior2nd", "RoofStyle", "MasVnrType", "GarageType", "Heating", "Electrical"),
        *one_hot("KitchenQual", "BsmtQual", "Condition1", "LotConfig", "Fence", "MiscFeature"),
        *one_hot("Functional", "CentralAir", "Street"),
    ]


def interactions():
    return [
        *(times("OverallQual", other) for other in ["GrLivArea", "TotalBsmtSF", "YearBuilt"]),
        times("OverallCond", "GrLivArea"),
        times("GarageCars", "GarageArea"),
        times("LotFrontage", "LotArea"),
        graded_area("BsmtQual", "TotalBsmtSF"),
        graded_area("GarageQual", "GarageArea"),
        graded_area("KitchenQual", "GrLivArea"),
        graded_area("FireplaceQu", "Fireplaces"),
        graded_area("ExterQual", "MasVnrArea"),
        formula("quality squared", "OverallQual", np.square),
        formula("area of new homes", "GrLivArea", When("YearBuilt", lambda year: year >= 2000)),
        formula("condition of old homes", "OverallCond", When("YearBuilt", lambda y: y < 1960)),
        formula("lot of town houses", "LotArea", When("BldgType", lambda kind: kind == "TwnhsE")),
        total("log of the finished area", ["GrLivArea", "BsmtFinSF1"], np.log1p),
        *plain("GarageCars", "BsmtFullBath"),
    ]


def learned():
    def similar(name, columns):
        return formula(name, columns, FILL, StandardScaler(), OutOfFold(KNeighborsRegressor(15)))

    sizes = [*FLOORS, "GarageArea", "LotArea"]
    return [
        similar("price of similar homes", ["OverallQual", "GrLivArea", "YearBuilt"]),
        similar("price of similar plans", [*FLOORS, "FullBath"]),
        formula("main sizes", sizes, FILL, np.log1p, StandardScaler(), PCA(2)),
        formula("curve of area", "GrLivArea", FILL, SplineTransformer(3)),
        formula("curve of year", "YearBuilt", FILL, SplineTransformer(4)),
        *by_price("Neighborhood", "MSSubClass", "Exterior1st", "SaleType", "GarageType"),
        *by_price("Foundation", "OverallQual", "OverallCond", "HouseStyle", "RoofMatl"),
        total("all bathrooms", BATHS),
        *plain("ScreenPorch", "WoodDeckSF", "HalfBath"),
    ]


def streams() -> dict[str, list[Feature]]:
    angles = [the_obvious, skew, grades, space, age, location, categories, interactions, learned]
    return {
        f"stream_{number}": [feature.set_params(author=f"stream_{number}") for feature in angle()]
        for number, angle in enumerate(angles, 1)
    }
