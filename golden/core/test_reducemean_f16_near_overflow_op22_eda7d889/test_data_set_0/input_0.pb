	
BxJl¬x{`{){cø‡xsx…x}øûz,z‹xDù‡y¤y°xÇxxøÚùTyEx*øJzû]yŸyùzùyWy2{„ù§yxQzyûüøSøØxyÆøtù°xüzuú×ù1û£y®x°ø|x